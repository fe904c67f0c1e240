package cli

import (
	"cmp"
	"fmt"
	"runtime/debug"
)

// A release sets these with -ldflags "-X kafkaops/internal/cli.version=… -X kafkaops/internal/cli.commit=…".
var version, commit string

// Version returns the release and its commit. What the linker did not set comes from Go's build information.
func Version() string {
	var stampedVersion, stampedCommit string
	if build, ok := debug.ReadBuildInfo(); ok {
		if build.Main.Version != "(devel)" {
			stampedVersion = build.Main.Version
		}
		for _, setting := range build.Settings {
			if setting.Key == "vcs.revision" {
				stampedCommit = setting.Value
			}
		}
	}
	return fmt.Sprintf("%s (commit %.12s)", cmp.Or(version, stampedVersion, "devel"), cmp.Or(commit, stampedCommit, "unknown"))
}
