package manual

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
)

const troubleshootingPage = "docs/troubleshooting.md"

// messageHeading captures a heading of the third level. On the troubleshooting page, each such heading quotes a message.
var messageHeading = regexp.MustCompile(`(?m)^### (.*)`)

func TestQuotedMessagesAreInTheSource(t *testing.T) {
	project := os.DirFS(root(t))
	page, err := fs.ReadFile(project, troubleshootingPage)
	if err != nil {
		t.Fatal(err)
	}
	headings := captured(messageHeading, string(page))
	if len(headings) == 0 {
		t.Fatalf("%s quotes no message", troubleshootingPage)
	}
	literals := shippedLiterals(t, project)
	for _, title := range headings {
		message := strings.Trim(title, "`")
		if title != "`"+message+"`" {
			t.Errorf("%s: the heading %q is not a message in backticks", troubleshootingPage, title)
			continue
		}
		for _, part := range missingParts(message, literals) {
			t.Errorf("%s quotes %q, but no string in the shipped source has %q", troubleshootingPage, message, part)
		}
	}
}

func TestOnlyShippedStringsCountAsMessages(t *testing.T) {
	literals := shippedLiterals(t, fstest.MapFS{
		"cmd/main.go":            {Data: []byte("package main\n// in a comment\nconst a = \"cannot stop %s: %w\"\n")},
		"internal/op/op.go":      {Data: []byte("package op\nconst b = `it still answers`\n")},
		"internal/op/op_test.go": {Data: []byte("package op\nconst c = \"in a test\"\n")},
		"internal/dev/lab.go":    {Data: []byte("package dev\nconst d = \"in the lab\"\n")},
	})
	for _, c := range []struct {
		message string
		missing []string
	}{
		{"cannot stop …: it still answers", nil},
		{"cannot start …: it still answers", []string{"cannot start"}},
		{"in a comment … in a test … in the lab", []string{"in a comment", "in a test", "in the lab"}},
	} {
		if got := missingParts(c.message, literals); !slices.Equal(got, c.missing) {
			t.Errorf("%q lacks %q, want %q", c.message, got, c.missing)
		}
	}
}

// missingParts returns the fixed parts of a message that no literal contains. An ellipsis marks each variable part.
func missingParts(message string, literals []string) (missing []string) {
	for part := range strings.SplitSeq(message, "…") {
		// A message may be joined from several literals, and the punctuation between them may belong to either.
		fixed := strings.Trim(part, " :,")
		hasFixed := func(literal string) bool { return strings.Contains(literal, fixed) }
		if !slices.ContainsFunc(literals, hasFixed) {
			missing = append(missing, fixed)
		}
	}
	return missing
}

// shippedLiterals returns the string literals of the commands and their packages, without those of the tests.
func shippedLiterals(t *testing.T, project fs.FS) (literals []string) {
	t.Helper()
	visit := func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && (path == "internal/dev" || entry.Name() == "testdata") {
			return fs.SkipDir
		}
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		source, err := fs.ReadFile(project, path)
		if err != nil {
			return err
		}
		literals = append(literals, stringLiterals(t, path, source)...)
		return nil
	}
	for _, top := range []string{"cmd", "internal"} {
		if err := fs.WalkDir(project, top, visit); err != nil {
			t.Fatal(err)
		}
	}
	return literals
}

func stringLiterals(t *testing.T, path string, source []byte) (literals []string) {
	t.Helper()
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile(path, -1, len(source)), source, nil, 0)
	for {
		_, kind, text := tokens.Scan()
		if kind == token.EOF {
			return literals
		}
		if kind != token.STRING {
			continue
		}
		literal, err := strconv.Unquote(text)
		if err != nil {
			t.Fatalf("%s has the string %s: %v", path, text, err)
		}
		literals = append(literals, literal)
	}
}
