package properties_test

import (
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"kafkaops/internal/properties"
)

func TestSetEscapesWhatJavaWouldReadOtherwise(t *testing.T) {
	for _, c := range []struct{ text, key, value, want string }{
		{"a=1\nb=2", "a", `^CN=(.*)\.x\`, `a=^CN=(.*)\\.x\\` + "\nb=2"},
		{"a=1", "a", "SSL://:9093,x=y #z", "a=SSL://:9093,x=y #z"},
		{"a=1", "a", "  two\r\nlines\t", `a=\  two\r\nlines\t`},
		{"a 1", "a", "=1", `a \=1`},
		{"a=1", "a", "é😀\x00", `a=\u00E9\uD83D\uDE00\u0000`},
		{"a=\\\r1\nb=2", "a", "", "a=\nb=2"},
		{"", "#a b:c=d", "1", `\#a\ b\:c\=d=1` + "\n"},
	} {
		if got := properties.Parse(c.text).Set(c.key, c.value).String(); got != c.want {
			t.Errorf("setting %q to %q in %q gave %q, want %q", c.key, c.value, c.text, got, c.want)
		}
	}
}

func TestAnyKeyAndValueAreReadBackAndNoOtherKeyChanges(t *testing.T) {
	syntax := []string{"a", "a", "b", "=", ":", " ", "\t", "\f", `\`, `\`, "\n", "\n", "\r", "\r\n", "#", "!", `\u0061`}
	anything := append([]string{"u", `\u`, "n", "é", "\u00a0", "😀", "\ufffd", "\x00", "\x7f"}, syntax...)
	for seed := range uint64(20_000) {
		random := rand.New(rand.NewPCG(seed, 0))
		draw := func(pieces []string, most int) string {
			var text strings.Builder
			for range random.IntN(most + 1) {
				text.WriteString(pieces[random.IntN(len(pieces))])
			}
			return text.String()
		}
		text := draw(syntax, 16)
		key := draw(anything, 2)
		value := draw(anything, 6)
		want, err := properties.Load(text)
		if err != nil {
			t.Fatalf("seed %d: %q: %v", seed, text, err)
		}
		want[key] = value

		after := properties.Parse(text).Set(key, value).String()
		if got, err := properties.Load(after); err != nil || !maps.Equal(got, want) {
			t.Fatalf("seed %d: %q became %q, which reads %q, %v; want %q", seed, text, after, got, err, want)
		}
		if strings.ContainsFunc(after, func(r rune) bool { return r > '~' }) {
			t.Fatalf("seed %d: %q is not ASCII, so a broker would read other characters", seed, after)
		}
	}
}

func TestLoadKeepsValuesWhole(t *testing.T) {
	got, err := properties.Load("a = ${b} \r\nc=\\ \\uD83D\\ude00\\u00e9é\\\r\n  d\ne\\\n  f\n# \\u")
	want := values{"a": "${b} ", "c": " 😀ééd", "ef": ""}
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestLoadNamesTheLineOfAMalformedEscape(t *testing.T) {
	for text, line := range map[string]string{
		`a=C:\users\secret`:                "line 1:",
		"# note\r\n\r\na=secret\\\r\n\\u1": "line 3:",
		"a=1\nsecret\\u+123=1":             "line 2:",
	} {
		_, err := properties.Load(text)
		if err == nil || !strings.Contains(err.Error(), line) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gave %v, want %q", text, err, line)
		}
	}
}
