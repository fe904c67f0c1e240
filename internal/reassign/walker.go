package reassign

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"kafkaops/internal/fault"
)

// errValueTooLarge is a value that is longer than the walker was told to allow.
var errValueTooLarge = errors.New("the value is too large")

// keysRemembered is far more keys than any object of a plan has. It bounds the search for a repeated key.
const keysRemembered = 32

// walker goes through a text one value at a time, and knows the line of each. The text must be valid JSON.
// A json.Decoder would take several times as long for a large plan, and would not notice a repeated key.
type walker struct {
	text []byte
	// at is the offset of the first byte that is not read yet.
	at int
	// end is the offset past which a value is too large.
	end int
	// line is for messages. It is the line of the offset marked.
	line   int
	marked int
}

func newWalker(text []byte) *walker { return &walker{text: text, end: len(text), line: 1} }

// peek moves past spaces and separators, and returns the byte that follows them.
func (w *walker) peek() byte {
	for isSeparator(w.text[w.at]) {
		w.at++
	}
	return w.text[w.at]
}

func isSeparator(letter byte) bool { return letter <= ' ' || letter == ',' || letter == ':' }

// mark makes messages name the line of the next value.
func (w *walker) mark() {
	w.peek()
	w.line += bytes.Count(w.text[w.marked:w.at], []byte("\n"))
	w.marked = w.at
}

// within calls read, which must read the next value. It fails if that value has more than limit bytes.
func (w *walker) within(limit int, read func() error) error {
	w.peek()
	w.end = w.at + limit
	err := read()
	if w.at > w.end {
		err = errValueTooLarge
	}
	w.end = len(w.text)
	return err
}

// object calls member for each key of an object, and member must read the key's value. The name is for messages.
func (w *walker) object(name string, member func(key []byte) error) error {
	if w.peek() != '{' {
		return decode(w, name, new(struct{})) // This accepts only null.
	}
	w.at++
	keys := make([][]byte, 0, keysRemembered)
	for w.peek() != '}' {
		key, err := w.string(name)
		if err != nil {
			return err
		}
		for _, earlier := range keys {
			if len(earlier) == len(key) && bytes.EqualFold(earlier, key) {
				w.mark()
				return fault.New(fault.Usage, "the key %.40q is given twice in one object", key).
					WithHint("keep the value that you mean, and delete the other")
			}
		}
		if len(keys) < keysRemembered {
			keys = append(keys, key)
		}
		if err := member(key); err != nil {
			return err
		}
	}
	w.at++
	return nil
}

// list calls item for each item of a list, and item must read it. The name is for messages.
func (w *walker) list(name string, item func() error) error {
	if w.peek() != '[' {
		return decode(w, name, new([]struct{})) // This accepts only null.
	}
	w.at++
	for w.peek() != ']' {
		if err := item(); err != nil {
			return err
		}
	}
	w.at++
	return nil
}

// skip moves past the next value.
func (w *walker) skip() error {
	switch w.peek() {
	case '{':
		return w.object("", func([]byte) error { return w.skip() })
	case '[':
		return w.list("", w.skip)
	case '"':
		w.at = closingQuote(w.text, w.at) + 1
	default:
		for !isSeparator(w.text[w.at]) && w.text[w.at] != ']' && w.text[w.at] != '}' {
			w.at++
		}
	}
	if w.at > w.end {
		return errValueTooLarge
	}
	return nil
}

// raw returns the next value as it is written.
func (w *walker) raw() ([]byte, error) {
	w.peek()
	start := w.at
	err := w.skip()
	return w.text[start:w.at], err
}

// string reads a string, and returns nil for a null. The result may be a part of the text.
func (w *walker) string(name string) ([]byte, error) {
	raw, err := w.raw()
	if err != nil {
		return nil, err
	}
	if raw[0] == '"' && bytes.IndexByte(raw, '\\') < 0 && utf8.Valid(raw) {
		return raw[1 : len(raw)-1], nil
	}
	var unquoted *string
	if err := unmarshal(raw, name, &unquoted); err != nil || unquoted == nil {
		return nil, err
	}
	return []byte(*unquoted), nil
}

// id reads the number of a partition or a broker. It returns -1 for a null, since 0 is a valid id.
func (w *walker) id(name string) (int32, error) {
	raw, err := w.raw()
	if err != nil {
		return 0, err
	}
	if number, err := strconv.ParseInt(string(raw), 10, 32); err == nil {
		return int32(number), nil
	}
	return -1, unmarshal(raw, name, new(int32))
}

// decode reads the next value with package json. The name is for messages.
func decode[T any](w *walker, name string, into *T) error {
	raw, err := w.raw()
	if err != nil {
		return err
	}
	return unmarshal(raw, name, into)
}

func unmarshal[T any](raw []byte, name string, into *T) error {
	err := json.Unmarshal(raw, into)
	if wrong, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		if wrong.Field != "" {
			// Field is a path such as "Origin.version", of which the operator knows only the last part.
			lastDot := strings.LastIndexByte(wrong.Field, '.')
			name = wrong.Field[lastDot+1:]
		}
		return fmt.Errorf("%s does not belong in %q", describeValue(wrong.Value), name)
	}
	return err
}

// describeValue names a kind of JSON value for a message. It cuts the text short, since a number comes with all its digits.
func describeValue(kind string) string {
	if kind == "array" || kind == "object" {
		return "an " + kind
	}
	return fmt.Sprintf("a %.40s", kind)
}
