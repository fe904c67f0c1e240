// Package properties reads Java properties files, and changes single keys in them while it keeps every other byte.
// Libraries that write such files lay them out afresh, which an operator would not accept for server.properties.
//
// [Parse] gives the [File] of a broker, which can be read and edited. [Load] reads the file of a client.
// Both follow java.util.Properties.load.
package properties

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// File is the text of a properties file.
type File struct {
	text    string
	entries []entry
	// endsInBackslash says that the last line is continued, and so would swallow a line that is added after it.
	endsInBackslash bool
}

// Parse reads a file as a broker does, in ISO 8859-1. So a byte-order mark becomes part of the first line.
func Parse(bytes string) *File {
	text, _ := charmap.ISO8859_1.NewDecoder().String(bytes) // Every byte is a character of ISO 8859-1.
	return parse(text)
}

func parse(text string) *File {
	f := &File{text: text}
	for start := 0; start < len(text); {
		line := readLogicalLine(text, start)
		if len(line.text) > 0 {
			f.entries = append(f.entries, line.entry(start))
		}
		f.endsInBackslash = line.unfinished
		start = line.next
	}
	return f
}

// Load returns the keys and values of a text, with no value trimmed. Like Java, it refuses a text in which four
// hexadecimal digits do not follow a \u. The error quotes nothing, because the text may hold passwords.
func Load(text string) (map[string]string, error) {
	values := map[string]string{}
	for _, e := range parse(text).entries {
		if e.malformed {
			lineNumber := 1 + strings.Count(text[:e.separatorEnd], "\n")
			return nil, fmt.Errorf(`line %d: \u is not followed by four hexadecimal digits`, lineNumber)
		}
		values[e.key] = e.value
	}
	return values, nil
}

// Values returns what each key is set to, trimmed as a broker trims it.
func (f *File) Values() map[string]string {
	values := map[string]string{}
	for _, e := range f.entries {
		values[e.key] = Trim(e.value)
	}
	return values
}

// Trim removes what a broker removes around a value.
func Trim(value string) string { return strings.TrimFunc(value, func(r rune) bool { return r <= ' ' }) }

// SplitList returns the items of a value that is a list, without the empty ones.
func SplitList(value string) []string {
	var items []string
	for item := range strings.SplitSeq(value, ",") {
		if trimmed := strings.TrimSpace(item); trimmed != "" {
			items = append(items, trimmed)
		}
	}
	return items
}

// Set returns a file in which Java reads exactly value for key. It changes the last line that sets the key, because
// the last line wins. If no line sets the key, it adds a line.
func (f *File) Set(key, value string) *File {
	for _, e := range slices.Backward(f.entries) {
		if e.key == key {
			return f.replaceValue(e, escapeValue(value))
		}
	}
	return f.addLine(escapeKey(key) + "=" + escapeValue(value))
}

// Delete returns a file in which no line sets key.
func (f *File) Delete(key string) *File {
	text := f.text
	for _, e := range slices.Backward(f.entries) {
		if e.key == key {
			text = text[:e.start] + text[e.next:]
		}
	}
	return parse(text)
}

func (f *File) replaceValue(e entry, escaped string) *File {
	before := f.text[:e.valueStart]
	if escaped == "" {
		// The old value may start on a continued line, and nothing would be left on that line.
		before = f.text[:e.separatorEnd]
	}
	if !e.hasSeparator {
		before += "="
	}
	return parse(before + escaped + f.text[e.end:])
}

func (f *File) addLine(line string) *File {
	newline := "\n"
	if strings.Contains(f.text, "\r\n") || strings.HasSuffix(f.text, "\r") {
		newline = "\r\n"
	}
	text := f.text
	if text != "" && !strings.HasSuffix(text, "\n") && !strings.HasSuffix(text, "\r") {
		text += newline
	}
	if f.endsInBackslash {
		text += newline
	}
	return parse(text + line + newline)
}

// String returns the file's bytes.
func (f *File) String() string {
	bytes, _ := charmap.ISO8859_1.NewEncoder().String(f.text) // The text came from such bytes, and an edit adds only ASCII.
	return bytes
}
