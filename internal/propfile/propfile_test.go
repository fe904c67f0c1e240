package propfile_test

import (
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kafkaops/internal/propfile"
)

type values = map[string]string

func TestFileIsReadAsABrokerReadsIt(t *testing.T) {
	for text, want := range map[string]values{
		"a=1\nb : 2 \r\n\tc 3\rd\n":      {"a": "1", "b": "2", "c": "3", "d": ""},
		"a=1\na=2":                       {"a": "2"},
		"# a=1\\\nb=2\n ! c=3":           {"b": "2"},
		"a=1,\\\r\n   2 # no comment":    {"a": "1,2 # no comment"},
		"a=1\\\n#2\nb=3\\\\\nc=4\\":      {"a": "1#2", "b": `3\`, "c": "4"},
		"a=1\\\n\nb==2":                  {"a": "1", "b": "=2"},
		`a\ b\=c=\u0041\tx\q`:            {"a b=c": "A\txq"},
		"\xef\xbb\xbfa=1\nb=2\u00a0\x00": {"\xef\xbb\xbfa": "1", "b": "2\u00a0"},
	} {
		if got := propfile.Parse(text).Values(); !maps.Equal(got, want) {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestSetKeepsTheLayout(t *testing.T) {
	for text, want := range map[string]string{
		"":                       "a=9\n",
		"a=1\n#a=2\n a : 3\nb=4": "a=1\n#a=2\n a : 9\nb=4",
		"a=1,\\\n  2\nb=3\n":     "a=9\nb=3\n",
		"#a=1\r\nb=2":            "#a=1\r\nb=2\r\na=9\r\n",
	} {
		if got := propfile.Parse(text).Set("a", "9").String(); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestSetChangesOneKeyAndNoOther(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", "a", "b", "=", ":", " ", "\t", `\`, `\`, "\n", "\n", "\r", "\r\n", "#", "!", `\u0061`})
	rapid.Check(t, func(t *rapid.T) {
		before := propfile.Parse(strings.Join(rapid.SliceOf(piece).Draw(t, "text"), ""))
		after, want := before.Set("a", "2.8"), before.Values()
		if want["a"] = "2.8"; !maps.Equal(after.Values(), want) {
			t.Fatalf("%q became %q, which reads %q", before, after, after.Values())
		}
		if again := after.Set("a", "2.8"); again.String() != after.String() {
			t.Fatalf("%q became %q", after, again)
		}
	})
}
