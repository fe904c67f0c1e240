package cli_test

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"kafkaops/internal/cli"
	"kafkaops/internal/cluster"
)

func TestGoodLines(t *testing.T) {
	for line, want := range map[string]options{
		"":                                 {Command: "default"},
		"--dry-run apply plan":             {Command: "apply", File: "plan", DryRun: true},
		"apply help --dry-run":             {Command: "apply", File: "help", DryRun: true},
		"apply - --dry-run=false":          {Command: "apply", File: "-"},
		"apply -- --dry-run":               {Command: "apply", File: "--dry-run"},
		"-b 1 2 apply -b 3 2-move.json":    {Command: "apply", File: "2-move.json", IDs: cluster.NodeIDs{1, 2, 3}},
		"-b 3,1 , 2, --broker-ids=010,3":   {Command: "default", IDs: cluster.NodeIDs{3, 1, 2, 10}},
		"can-stop 1 --count 010 2,3":       {Command: "can-stop", Count: 10, IDs: cluster.NodeIDs{1, 2, 3}},
		"--interval 90 --cycle 250 -ojson": {Command: "default", Interval: 90 * time.Second, Cycle: 250 * time.Millisecond},
		"--interval 0.5 --cycle 1m":        {Command: "default", Interval: time.Second / 2, Cycle: time.Minute},
		"--config a=1,2 --config=--b":      {Command: "default", Configs: []string{"a=1,2", "--b"}},
		"--config apply":                   {Command: "default", Configs: []string{"apply"}},
		"--recreate apply x":               {Command: "apply", File: "x", Recreate: true},
		"--recreate --recreate FALSE":      {Command: "default"},
		"-- apply --help --":               {Command: "default", Wrapped: []string{"apply", "--help", "--"}},
	} {
		if s := new(session).run(line); s.status != cli.StatusOK || !reflect.DeepEqual(s.options, want) {
			t.Errorf("%q: status %d %s\ngot  %+v\nwant %+v", line, s.status, s.stderr, s.options, want)
		}
	}
}

func TestTopicsAccumulate(t *testing.T) {
	got := new(session).run("--topic a{1,2} --topic apply").options.Topics.Patterns()
	if !slices.Equal(got, []string{"a{1,2}", "apply"}) {
		t.Errorf("got %q", got)
	}
}

func TestBadLinesRunNothing(t *testing.T) {
	for line, want := range map[string]string{
		"apply x --cluster --dry-run": "--cluster needs a value, but --dry-run follows it",
		"--cluster -y apply x":        "--cluster needs a value, but -y follows it",
		"--cluster -- x":              "--cluster needs a value",
		"--cluster":                   "hint: write --cluster NAME",
		"--cluster '' apply x":        "--cluster has an empty value",
		"--broker-ids=":               "--broker-ids has an empty value",
		"--broker-ids ,":              "holds no node id",
		"--broker-ids -1":             `"-1" is not a node id`,
		"--broker-ids 2147483648":     "is not a node id",
		"apply --dry-run false":       `--dry-run takes no value, but "false" follows it`,
		"apply x --dry-run=":          "has an empty value",
		"apply x --yes=maybe":         `--yes: "maybe" is not true or false`,
		"apply x --dryrun":            "unknown flag --dryrun\nhint: did you mean --dry-run?",
		"--password=secret":           "unknown flag --password\nhint: see 'kafka-try --help'",
		"--dry-run":                   "unknown flag --dry-run",
		"aply x":                      "unknown command \"aply\"\nhint: did you mean apply?",
		"apply":                       "FILE is missing\nhint: add FILE, as in 'kafka-try apply plan.json'",
		"apply x --yess":              "unknown flag --yess\nhint: see 'kafka-try apply --help'",
		"apply x --no-lok":            "unknown flag --no-lok\nhint: see 'kafka-try apply --help'",
		"apply ''":                    "FILE is empty",
		"apply x y":                   "unexpected argument \"y\"\nhint: give only one FILE",
		"can-stop 1":                  "--count N is required\nhint: add --count",
		"can-stop one --count 1":      `ID: "one" is not a node id`,
		"--count 0x10":                "is not a whole number",
		"--count -1":                  "must be at least 1",
		"--interval 0":                "must be more than zero",
		"--cycle -5s":                 "is negative",
		"--interval 99999999999":      "is not a duration",
		"--topic (":                   "bad regular expression",
		"-o yaml":                     `"yaml" is not text or json`,
		"--bootstrap-server k1":       "is not HOST:PORT",
		"apply x --ssh-port 65536":    "is not a port",
	} {
		s := new(session).run(line)
		if s.status != cli.StatusUsage || s.options.Command != "" || s.stdout != "" {
			t.Errorf("%q: status %d, ran %q, printed %q", line, s.status, s.options.Command, s.stdout)
		}
		contains(t, s.stderr, want, "\nhint: ")
	}
}

func TestBadVariableIsNamedInTheHint(t *testing.T) {
	s := (&session{env: map[string]string{"KAFKAOPS_BOOTSTRAP_SERVER": "k1"}}).run("")
	contains(t, s.stderr, "is not HOST:PORT", "hint: correct or unset the environment variable KAFKAOPS_BOOTSTRAP_SERVER")
}

func TestFlagsWorkAnywhere(t *testing.T) {
	pieces := [][]string{{"--dry-run"}, {"-b", "1", "2"}, {"--count=3"}, {"--config", "apply"}, {"--recreate", "true"}, nil, nil}
	want := options{
		Command: "apply", File: "plan", DryRun: true, IDs: cluster.NodeIDs{1, 2}, Count: 3, Configs: []string{"apply"}, Recreate: true,
	}
	rapid.Check(t, func(t *rapid.T) {
		argv, operands := []string{"kafka-try"}, []string{"apply", "plan"}
		for _, piece := range rapid.Permutation(pieces).Draw(t, "order") {
			if piece == nil {
				piece, operands = operands[:1], operands[1:]
			}
			argv = append(argv, piece...)
		}
		if s := new(session).runAs(argv...); !reflect.DeepEqual(s.options, want) {
			t.Fatalf("%q gave %+v %s", argv, s.options, s.stderr)
		}
	})
}

func TestDryRunIsNeverLost(t *testing.T) {
	word := rapid.OneOf(rapid.SampledFrom([]string{
		"apply", "plan", "--cluster", "-b", "1", "--config", "--recreate", "false", "-y", "-o", "json", "-", "", "-=", "---",
	}), rapid.StringMatching(`-?[a-g=é]{0,3}`))
	rapid.Check(t, func(t *rapid.T) {
		argv := slices.Concat([]string{"kafka-try"}, rapid.SliceOfN(word, 0, 3).Draw(t, "before"),
			[]string{"--dry-run"}, rapid.SliceOfN(word, 0, 2).Draw(t, "after"), []string{"apply", "plan"})
		s := new(session).runAs(argv...)
		refused := s.status == cli.StatusUsage && s.options.Command == ""
		if ranDry := s.status == cli.StatusOK && s.options.DryRun; !refused && !ranDry {
			t.Fatalf("%q: status %d, %+v %s", argv, s.status, s.options, s.stderr)
		}
	})
}

func TestHelp(t *testing.T) {
	s := new(session).runAs("/bin/kubectl-kafka-try_it", "--cluster", "-h")
	contains(t, s.stdout, "kubectl kafka try-it: try things\n", "  kubectl kafka try-it can-stop [FLAGS] ID...\n",
		"  can-stop  ask the gate\n", "-b, --broker-ids ID...", "$KAFKAOPS_CLUSTER", "(default: text)",
		"  # Apply a plan\n  kubectl kafka try-it apply plan.json\n", "Exit statuses:\n  0  done\n")
	if s.status != cli.StatusOK || s.options.Command != "" {
		t.Errorf("status %d, ran %q", s.status, s.options.Command)
	}
	contains(t, new(session).run("--help apply").stdout, "kafka-try apply: apply a plan", "Reaching the hosts:", "apply plan.json")
	contains(t, new(session).run("apply --version").stdout, "kafka-try ", "(commit ")
}

func TestDurationDefaultsReadAsTyped(t *testing.T) {
	for length, want := range map[time.Duration]string{
		0: "", 10 * time.Second: "10s", 90 * time.Second: "1m30s", 10 * time.Minute: "10m", time.Hour: "1h",
	} {
		if got := cli.Duration(&length).Default; got != want {
			t.Errorf("%v is shown as %q", length, got)
		}
	}
}
