package ship

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const root = "../../.."

// prefix holds the installed commands. The space in it is on purpose.
var prefix string

func TestMain(m *testing.M) {
	if err := installAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func installAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "kafkaops-ship-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	prefix = filepath.Join(dir, "my tools")
	if err := runMake("install", "PREFIX="+prefix); err != nil {
		return err
	}
	m.Run()
	return nil
}

func runMake(args ...string) error {
	if output, err := exec.Command("make", append([]string{"-C", root}, args...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("make %s: %w\n%s", args, err, output)
	}
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// need skips a test for want of another project's program, except in CI.
func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "true" {
		t.Skipf("%s is not installed", program)
	}
}

// asUser returns a command in a home of its own, with the installed commands on its PATH.
func asUser(t *testing.T, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "env", append([]string{program}, args...)...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"HOME=" + cmd.Dir, "PREFIX=" + prefix, "PATH=" + filepath.Join(prefix, "bin") + ":" + os.Getenv("PATH")}
	return cmd
}

func wantOutcome(t *testing.T, cmd *exec.Cmd, status int, phrases ...string) {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must(t, err)
	}
	if cmd.ProcessState.ExitCode() != status {
		t.Errorf("%s exited with %d, want %d:\n%s", cmd.Args[1:], cmd.ProcessState.ExitCode(), status, output)
	}
	for _, phrase := range phrases {
		if !strings.Contains(string(output), phrase) {
			t.Errorf("%s did not print %q:\n%s", cmd.Args[1:], phrase, output)
		}
	}
}

func filesUnder(t *testing.T, dir string) (paths []string) {
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func TestUninstallRemovesAllThatInstallPutAndNoMore(t *testing.T) {
	stage := t.TempDir()
	yelps := filepath.Join(stage, "opt/bin/kafka-rolling-restart")
	do := func(args ...string) error {
		return runMake(append(args, "-o", "build", "DESTDIR="+stage, "PREFIX=/opt")...)
	}
	must(t, do("install"))
	if _, err := os.Lstat(yelps); err == nil {
		t.Error("Yelp's name was taken without being asked for")
	}
	must(t, do("install", "YELP_LINK=1"))
	wantOutcome(t, asUser(t, yelps, "--help"), 0, "kafka-rolling-restart: restart")
	must(t, do("uninstall"))
	if left := filesUnder(t, stage); len(left) > 0 {
		t.Errorf("%v are left", left)
	}

	must(t, os.WriteFile(yelps, []byte("theirs"), 0o600))
	if do("install", "YELP_LINK=1") == nil {
		t.Error("installing over Yelp's own tool succeeded")
	}
	must(t, do("uninstall"))
	if left := filesUnder(t, stage); len(left) != 1 {
		t.Errorf("%v are left, want Yelp's tool alone", left)
	}
}

var plugins = []string{"health", "roll", "replace-broker", "upgrade", "verify"}

func TestKubectlRunsEachPlugin(t *testing.T) {
	need(t, "kubectl")
	for _, plugin := range plugins {
		typed := "kubectl kafka " + plugin
		wantOutcome(t, asUser(t, "kubectl", "kafka", plugin, "--help"), 0, "Usage:\n  "+typed)
	}
	wantOutcome(t, asUser(t, "kubectl", "kafka", "health", "--bootstrap-server", "127.0.0.1:1"), 2, "kubectl kafka health: cannot reach")
	wantOutcome(t, asUser(t, "kubectl", "kafka", "roll", "--bootstrap-server", "127.0.0.1:1", "--yes"), 3)
	wantOutcome(t, asUser(t, "kubectl", "kafka", "replace-broker", "apply"), 2, "as in 'kubectl kafka replace-broker apply ")
}

func TestKubectlCompletesEachPlugin(t *testing.T) {
	need(t, "kubectl")
	version, err := asUser(t, "kubectl", "version", "--client", "-o", "json").Output()
	must(t, err)
	if regexp.MustCompile(`"minor": "(1?\d|2[0-5])\D`).Match(version) {
		t.Skip("kubectl completes plugins from 1.26 on")
	}
	for _, plugin := range plugins {
		wantOutcome(t, asUser(t, "kubectl", "__complete", "kafka", plugin, "--bootstrap-s"), 0, "--bootstrap-server\t")
	}
}

func TestManShowsEachPageWithoutWarnings(t *testing.T) {
	need(t, "man")
	need(t, "groff")
	for _, page := range filesUnder(t, filepath.Join(prefix, "share/man/man1")) {
		man := asUser(t, "man", "--warnings", strings.TrimSuffix(page, ".1"))
		var warnings strings.Builder
		man.Stderr = &warnings
		if text, err := man.Output(); err != nil || warnings.Len() > 0 || !strings.Contains(string(text), "--bootstrap-server LIST") {
			t.Errorf("%s: %v\n%s%s", page, err, &warnings, text)
		}
	}
}
