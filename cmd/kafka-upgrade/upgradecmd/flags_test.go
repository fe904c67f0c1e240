package upgradecmd

import (
	"io"
	"strings"
	"testing"

	"kafkaops/internal/cli"
)

func TestATypoNeverLeadsToAFlagThatCannotBeUndone(t *testing.T) {
	for line, wantSuggestion := range map[string]bool{
		"kafka-upgrade run --finalze":                 false,
		"kafka-upgrade migrate --finalze":             false,
		"kafka-upgrade bump-protocol --dynamic-qurum": false,
		"kafka-upgrade migrate --dryrun":              true,
	} {
		var stderr strings.Builder
		Program().Run(t.Context(), strings.Fields(line), cli.Streams{Out: io.Discard, Err: &stderr, Getenv: func(string) string { return "" }})
		message := stderr.String()
		if !strings.Contains(message, "unknown flag") || strings.Contains(message, "did you mean") != wantSuggestion {
			t.Errorf("%s: got %s", line, message)
		}
	}
}
