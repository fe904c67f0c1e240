// Package archive checks a release's tarball before any host gets it. [Open] downloads the tarball if it has to, and
// returns an [Archive]. The tarball is always streamed, and never held in memory.
package archive

import (
	"archive/tar"
	"bufio"
	"compress/flate"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"

	"kafkaops/internal/fault"
	"kafkaops/internal/release"
	"kafkaops/internal/textfile"
)

// The limits are far above any release, and keep a wrong file from filling a disk or the memory.
const (
	MaxBytes     = 32 << 30
	MaxEntries   = 200_000
	MaxNameBytes = 1024
	MaxDepth     = 32
)

var errTooLarge = fmt.Errorf("it is over the limit of %d GiB or %d entries", MaxBytes>>30, MaxEntries)

// Archive is a tarball that is whole, and safe to unpack.
type Archive struct {
	Path   string
	SHA512 string
	// Folder is the top folder, which holds every entry.
	Folder  string
	Version release.Version
	// Jars are the names of the jars in the folder of the broker's jar.
	Jars []string
	// Bytes is its size unpacked.
	Bytes int64
}

// Inspect reads a gzipped tarball to its end. Messages call the file by name. If sum is not empty, it must be the file's SHA-512.
func Inspect(ctx context.Context, file, name, sum string) (*Archive, error) {
	return inspect(ctx, file, name, sum, func(Progress) {})
}

func inspect(ctx context.Context, file, name, sum string, report func(Progress)) (*Archive, error) {
	// The file has to be a regular file, because it is read again for each host.
	size, err := textfile.SizeOfRegular(file)
	if err != nil {
		return nil, fault.New(fault.Usage, "cannot read the archive: %w", err)
	}
	if size > MaxBytes {
		return nil, fault.New(fault.Usage, "%s: %w", name, errTooLarge)
	}
	f, err := os.Open(file)
	if err != nil {
		return nil, fault.New(fault.Usage, "cannot read the archive: %w", err)
	}
	defer f.Close()
	// Closing the file ends a read that is under way.
	stopClosing := context.AfterFunc(ctx, func() { _ = f.Close() })
	defer stopClosing()

	a := &Archive{Path: file}
	hash := sha512.New()
	progress := &progressWriter{Progress{Step: Checking, Total: size}, report}
	err = a.scan(bufio.NewReaderSize(io.TeeReader(f, io.MultiWriter(hash, progress)), 1<<20))
	a.SHA512 = hex.EncodeToString(hash.Sum(nil))
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, gzip.ErrChecksum) || errors.As(err, new(flate.CorruptInputError)):
		return nil, fault.New(fault.Usage, "%s is truncated or damaged", name).WithHint("download it again")
	case errors.Is(err, gzip.ErrHeader) || errors.Is(err, tar.ErrHeader) || errors.Is(err, io.EOF):
		return nil, fault.New(fault.Usage, "%s is not a gzipped tar archive", name).WithHint("give the release's .tgz or .tar.gz")
	case err != nil:
		return nil, fault.New(fault.Usage, "%s: %w", name, err)
	case sum != "" && sum != a.SHA512:
		return nil, fault.New(fault.Usage, "%s has the wrong checksum", name).WithDetails("found:    "+a.SHA512, "expected: "+sum).
			WithHint("check that --sha512 is for this file, or download the file again")
	case a.Version.IsZero():
		return nil, fault.New(fault.Usage, "%s has no Kafka jar in libs or share/java/kafka", name).WithHint("give the binary release, not the source")
	}
	return a, nil
}
