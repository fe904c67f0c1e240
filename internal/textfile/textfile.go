// Package textfile reads the text files that users write, whichever editor saved them.
// It holds the one size limit, which every input but an archive is read under.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxSize keeps a wrong path, such as a log segment's, from filling memory.
const maxSize = 256 << 20

// A device that gives more than maxTyped is no terminal, and would go on past maxSize.
const maxTyped = 1 << 20

// ErrTooLarge is a file that no user can have meant.
var ErrTooLarge = fmt.Errorf("larger than %d MiB", maxSize>>20)

// Read returns a file's text without its byte order mark. UTF-16 that has one becomes UTF-8.
func Read(path string) ([]byte, error) {
	raw, err := ReadRaw(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return decode(raw)
}

// ReadAll is Read for a stream.
func ReadAll(stream io.Reader) ([]byte, error) {
	raw, err := readLimited(stream)
	if err != nil {
		return nil, err
	}
	return decode(raw)
}

// ReadRaw is os.ReadFile under the size limit.
func ReadRaw(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	raw, err := readLimited(file)
	if errors.Is(err, ErrTooLarge) {
		return nil, tooLarge(path)
	}
	return raw, err
}

// CheckSize is for a file that a library opens by itself. Any other fault is left for the read to find.
func CheckSize(path string) error {
	if info, err := os.Stat(path); err == nil && info.Size() > maxSize {
		return tooLarge(path)
	}
	return nil
}

func tooLarge(path string) error { return &fs.PathError{Op: "read", Path: path, Err: ErrTooLarge} }

// readLimited refuses without filling memory first, where the stream says what it is.
func readLimited(stream io.Reader) ([]byte, error) {
	limit := maxSize
	if file, isFile := stream.(*os.File); isFile {
		switch info, err := file.Stat(); {
		case err != nil:
		case info.Size() > maxSize:
			return nil, ErrTooLarge
		case info.Mode()&fs.ModeDevice != 0:
			limit = maxTyped
		}
	}
	raw, err := io.ReadAll(io.LimitReader(stream, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if len(raw) > limit {
		return nil, ErrTooLarge
	}
	return raw, nil
}

func decode(raw []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	return text, err
}
