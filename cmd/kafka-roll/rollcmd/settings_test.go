package rollcmd

import (
	"strings"
	"testing"

	"kafkaops/internal/cli"
)

func TestBadSettingsFlagsAreRefusedBeforeAnyConnection(t *testing.T) {
	for _, c := range []struct{ args, stdin, want string }{
		{"--set num.io.threads", "", "KEY=VALUE"},
		{"--set ssl.key.password=sesame", "", "--set-file"},
		{"--set =1", "", "a key is empty"},
		{"--set a=1 --unset a", "", "a is given twice"},
		{"--unset a=1", "", "only the key"},
		{"--set a=1 --revert", "", "only one of"},
		{"--if-changed --revert", "", "only one of"},
		{"--revert --resume", "", "cannot be given beside --resume"},
		{"--set a=1 --start 101", "", "cannot be given beside --start"},
		{"--set a=1 --rounds 2", "", "--rounds would do nothing"},
		{"--allow-unknown-key a", "", "does nothing without"},
		{"--set-file -", "# nothing\n", "it sets no key"},
		{"--set-file -", "a=sesame\xe9", "not UTF-8"},
		{"--set-file -", `a=C:\users\sesame`, "line 1"},
		{"--set-file - --set a=1", "\xef\xbb\xbfa=sesame\r\n", "a is given twice"},
		{"--set-file no-such-file", "", "no-such-file"},
	} {
		var output strings.Builder
		streams := cli.Streams{In: strings.NewReader(c.stdin), Out: &output, Err: &output, Getenv: func(string) string { return "" }}
		status := Program().Run(t.Context(), strings.Fields("kafka-roll "+c.args), streams)
		if status != cli.StatusUsage || !strings.Contains(output.String(), c.want) || strings.Contains(output.String(), "sesame") {
			t.Errorf("%s exited with %d, and printed %s; want %q", c.args, status, &output, c.want)
		}
	}
}
