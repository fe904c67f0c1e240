// Package textfile reads the text files that users write, whichever editor saved them.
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

// ErrTooLarge is a file that no user can have meant.
var ErrTooLarge = fmt.Errorf("larger than %d MiB", maxSize>>20)

// Read returns a file's text without its byte order mark. UTF-16 that has one becomes UTF-8.
func Read(path string) ([]byte, error) {
	text, err := read(path)
	if err == nil {
		return text, nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return nil, fmt.Errorf("cannot read %s: %w", path, err)
}

func read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() > maxSize {
		return nil, ErrTooLarge
	}
	return ReadAll(file)
}

// ReadAll is Read for a stream, which has no size to check first.
func ReadAll(stream io.Reader) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(stream, maxSize+1))
	if err != nil {
		return nil, err
	}
	if len(raw) > maxSize {
		return nil, ErrTooLarge
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	return text, err
}
