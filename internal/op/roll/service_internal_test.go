package roll

import (
	"slices"
	"testing"
)

func TestEmptyLogNamesTheLogsCommandFlag(t *testing.T) {
	const advice = `("journalctl -u kafka" shows no log on k1; give a --logs-command that prints Kafka's log)`
	const noAccess = "Hint: You are currently not seeing messages from other users and the system."
	for _, test := range []struct{ output, want []string }{
		{nil, []string{advice}},
		{[]string{"-- No entries --"}, []string{advice}},
		{[]string{"-- No entries --", noAccess}, []string{noAccess, advice}},
		{[]string{"ERROR Exiting Kafka"}, []string{"ERROR Exiting Kafka"}},
	} {
		if got := explainEmptyLog(test.output, "journalctl -u kafka", "k1"); !slices.Equal(got, test.want) {
			t.Errorf("for %q: got %q, want %q", test.output, got, test.want)
		}
	}
}
