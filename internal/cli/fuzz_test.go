package cli_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"kafkaops/internal/cli"
)

func addLines(f *testing.F) {
	for _, line := range []string{
		"apply plan --dry-run", "-b 1 2, apply -ojson -y -- -x", "--recreate false --config=a=1 --topic a|b",
		"--cluster  apply", "can-stop --count 3 1,2", "--interval .5 --output=j", "apply --executor l", "-é --- -=",
	} {
		f.Add(line)
	}
}

func FuzzOrder(f *testing.F) {
	addLines(f)
	flags := new(session).program().Commands[0].AllFlags()
	f.Fuzz(func(t *testing.T, line string) {
		typed := strings.Split(line, " ")
		if s := new(session).runAs(slices.Concat([]string{"kafka-try"}, typed)...); s.status != cli.StatusOK && (s.status != cli.StatusUsage || s.options.Command != "") {
			t.Fatalf("status %d after running %q: %s", s.status, s.options.Command, s.stderr)
		}
		args := cli.SortArguments(typed, flags)
		if args.Mistake != nil {
			return
		}
		if at := slices.Index(typed, "--dry-run"); at >= 0 && !slices.Contains(typed[:at], "--") && !slices.Contains(args.Settings, cli.Setting{Name: "dry-run", Value: "true"}) {
			t.Errorf("--dry-run was swallowed: %+v", args)
		}
		// A line in order means what the typed one did.
		ordered := slices.Clone(args.Operands)
		for _, s := range args.Settings {
			ordered = append(ordered, s.String())
		}
		again := cli.SortArguments(slices.Concat(ordered, []string{"--"}, args.Rest), flags)
		if again.Mistake != nil || !reflect.DeepEqual(again.Settings, args.Settings) || !slices.Equal(again.Operands, args.Operands) || !slices.Equal(again.Rest, args.Rest) {
			t.Errorf("%+v became %+v", args, again)
		}
	})
}

func FuzzCompletion(f *testing.F) {
	addLines(f)
	f.Fuzz(func(t *testing.T, line string) {
		if strings.Contains(line, "config-file") {
			t.Skip("it would read a file of this host")
		}
		typed := strings.Split(line, " ")
		s := (&session{env: map[string]string{"KAFKAOPS_CONFIG_FILE": "missing.toml"}}).runAs(slices.Concat([]string{"kafka-try", "__complete"}, typed)...)
		if s.status != cli.StatusOK || s.stderr != "" || !reflect.DeepEqual(s.options, options{}) {
			t.Fatalf("Tab gave status %d, set %+v and said %q", s.status, s.options, s.stderr)
		}
		reply := strings.Split(strings.TrimSuffix(s.stdout, "\n"), "\n")
		if !slices.Contains([]string{":0", ":4", ":16"}, reply[len(reply)-1]) {
			t.Errorf("%q ends in no directive", reply)
		}
		current := typed[len(typed)-1]
		_, value, attached := strings.Cut(current, "=")
		for _, candidate := range reply[:len(reply)-1] {
			if !strings.HasPrefix(candidate, current) && (!attached || !strings.HasPrefix(candidate, value)) {
				t.Errorf("%q does not complete %q", candidate, current)
			}
		}
	})
}
