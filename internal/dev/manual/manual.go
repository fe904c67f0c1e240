// Package manual makes a program's man page and completion scripts from its definition, and checks those files and
// the docs against the definition. Each command's tests call [Check]. Under `make generate`, Check writes the files.
//
// # Output in the manual
//
// Every console block in README.md and docs comes from a transcript in internal/dev/faultsim/testdata/transcripts.
// A comment on the line before the block names the transcript:
//
//	<!-- transcript: kafka-roll; all; 1..ask+6 end -->
//
// The writer puts only "$ command" lines in the block, spelled and ordered as in the transcript. `make generate` adds
// the output, and TestConsoleBlocks fails when the block differs. The line "$ echo $?" shows the last exit status.
//
// After the name, each part between semicolons chooses the lines of one command. An ellipsis marks what is left out.
// No choice depends on the wording of a message:
//
//	all         every line, which is also the default
//	3, 1..5     lines by number
//	end-2..end  lines counted from the last line
//	ask..ask+6  lines counted from the first question; ask2 is the second question
//	event=NAME  the first JSON line of that event
//	run=2       not a line: it takes the second run of this command line in the transcript
package manual

import (
	"embed"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"kafkaops/internal/cli"
)

// root returns the top of the project. The tests that need it are at different depths.
func root(t *testing.T) string {
	t.Helper()
	goMod, err := exec.CommandContext(t.Context(), "go", "env", "GOMOD").Output()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Dir(strings.TrimSpace(string(goMod)))
}

//go:embed scripts
var scripts embed.FS

// Check fails if a generated file is stale, if a command line in the docs no longer parses, or if the help breaks a rule.
func Check(t *testing.T, program func() *cli.Program) {
	t.Run("generated files", func(t *testing.T) {
		for path, want := range generate(program()) {
			checkFile(t, path, want)
		}
	})
	t.Run("command lines", func(t *testing.T) { checkCommandLines(t, program) })
	t.Run("help", func(t *testing.T) { checkHelp(t, program) })
}

// generate returns each file's content by its path.
func generate(p *cli.Program) map[string]string {
	// kubectl reads a dash in a plugin's name as a space, and an underscore as a dash.
	plugin := "kafka-" + strings.ReplaceAll(strings.TrimPrefix(p.Name, "kafka-"), "-", "_")
	fill := strings.NewReplacer("PROGRAM", p.Name, "FUNCTION", strings.ReplaceAll(p.Name, "-", "_"), "PLUGIN", "kubectl-"+plugin)
	files := map[string]string{"docs/man/" + p.Name + ".1": manPage(p)}
	for shell, name := range map[string]string{
		"bash": p.Name, "zsh": "_" + p.Name, "fish": p.Name + ".fish", "kubectl": "kubectl_complete-" + plugin,
	} {
		script, _ := scripts.ReadFile("scripts/" + shell) // it is embedded
		files["completions/"+shell+"/"+name] = fill.Replace(string(script))
	}
	return files
}

func checkFile(t *testing.T, path, want string) {
	full := filepath.Join(root(t), path)
	if os.Getenv("KAFKAOPS_GENERATE") != "" {
		mode := os.FileMode(0o644)
		if strings.HasPrefix(want, "#!") {
			mode = 0o755
		}
		if err := os.WriteFile(full, []byte(want), mode); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(full); err != nil || string(got) != want {
		t.Errorf("%s is stale: run make generate", path)
	}
}
