package manual

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"kafkaops/internal/cli"
)

var (
	shellBlock   = regexp.MustCompile("(?s)```sh\n(.*?)```")
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	prompted     = regexp.MustCompile(`(?m)^ *\$ ((?:.*\\\n)*.*)`)
	// scheduled is a line of a crontab or a systemd unit.
	scheduled = regexp.MustCompile(`(?m)^[^#\n]*/usr/bin/(kafka-.*)`)
)

// A snippet is shell text, and where it was found.
type snippet struct{ source, text string }

func checkCommandLines(t *testing.T, program func() *cli.Program) {
	p := program()
	checked := 0
	for _, s := range documentedSnippets(t) {
		for _, argv := range calls(t, s, p.Name) {
			checked++
			if complaint := parse(t.Context(), program(), argv); complaint != "" {
				t.Errorf("%s has %q:\n%s", s.source, argv, complaint)
			}
		}
	}
	if checked == 0 {
		t.Error("no command line was found")
	}
}

// manualFiles lists the files of the manual that are not generated.
func manualFiles(t *testing.T) []string {
	paths := []string{"README.md"}
	err := fs.WalkDir(os.DirFS(root(t)), "docs", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filepath.Ext(path) != ".1" {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func documentedSnippets(t *testing.T) (snippets []snippet) {
	for _, path := range manualFiles(t) {
		content, err := os.ReadFile(filepath.Join(root(t), path))
		if err != nil {
			t.Fatal(err)
		}
		texts := slices.Concat(captured(shellBlock, string(content)), captured(scheduled, string(content)))
		for _, session := range captured(consoleBlock, string(content)) {
			texts = append(texts, captured(prompted, session)...)
		}
		for _, text := range texts {
			snippets = append(snippets, snippet{path, text})
		}
	}
	return snippets
}

func captured(pattern *regexp.Regexp, text string) (all []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		all = append(all, match[1])
	}
	return all
}

// calls returns the argument lists with which a snippet runs a program: by name, as a plugin, or under kafka-verify.
func calls(t *testing.T, s snippet, name string) (all [][]string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(s.text), s.source)
	if err != nil {
		t.Errorf("%v in\n%s", err, s.text)
		return nil
	}
	// Every variable is given the value 1, because most flags accept a number.
	variables := &expand.Config{Env: expand.FuncEnviron(func(name string) string {
		if name == "IFS" {
			return ""
		}
		return "1"
	})}
	for node := range syntax.Preorder(file) {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall {
			continue
		}
		argv, _ := expand.Fields(variables, call.Args...) // a call that needs a command's output is passed over
		if len(argv) > 2 && argv[0] == "kubectl" && argv[1] == "kafka" {
			argv = append([]string{"kafka-" + argv[2]}, argv[3:]...)
		}
		for len(argv) > 0 {
			if filepath.Base(argv[0]) == name {
				all = append(all, argv)
			}
			wrapped := slices.Index(argv, "--")
			if wrapped < 0 {
				break
			}
			argv = argv[wrapped+1:]
		}
	}
	return all
}

// WithoutActions changes a program so that it only parses its command line.
func WithoutActions(p *cli.Program) *cli.Program {
	nothing := func(context.Context, *cli.Invocation) error { return nil }
	if p.Action != nil {
		p.Action = nothing
	}
	for i := range p.Commands {
		p.Commands[i].Action = nothing
	}
	return p
}

// parse returns the error that the program prints for a command line, or "".
func parse(ctx context.Context, p *cli.Program, argv []string) string {
	var ignored, complaint strings.Builder
	WithoutActions(p).Run(ctx, argv, cli.Streams{Out: &ignored, Err: &complaint, Getenv: func(string) string { return "" }})
	return complaint.String()
}
