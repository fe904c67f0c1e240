package upgrade_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host/install"
	"kafkaops/internal/release"
)

func (m *machine) add(lines ...string) { m.write(m.read() + "\n" + strings.Join(lines, "\n") + "\n") }

func (r *rig) wantNotSaid(phrase string) {
	r.Helper()
	if said := strings.Join(r.said, "\n"); strings.Contains(said, phrase) {
		r.Errorf("an event says %q:\n%s", phrase, said)
	}
}

// newReleaseRejects is a host on which only the new release rejects a line.
func newReleaseRejects(line, reason string) func(bool, string) (string, error) {
	return func(isNewRelease bool, file string) (string, error) {
		if isNewRelease && strings.Contains(file, line) {
			return reason, nil
		}
		return "", nil
	}
}

func TestAFileThatTheTargetRejectsStopsNoNode(t *testing.T) {
	kraft(t, func(r *rig) {
		r.ClientsUpgraded = true
		m := r.machines[103]
		m.add("ssl.key.password=sesame")
		m.override = "metadata.log.segment.bytes=4194304"
		m.parse = newReleaseRejects(m.override, "Invalid value 4194304, near sesame")

		s := r.swap("4.1.1")
		s.halts("broker 103: Kafka 4.1.1 would not start with " + m.properties + ": Invalid value 4194304")
		if text := fmt.Sprint(s.err, fault.Of(s.err).Details); strings.Contains(text, "sesame") {
			r.Errorf("the password shows in %q", text)
		}
		r.wantRunning("3.9.1")
		if _, err := os.Lstat(install.PreviousLink(m.link)); err == nil {
			r.Error("the refused swap recorded a previous release")
		}

		m.override = ""
		r.swap("4.1.1").restarts(1, 101, 102, 103)
	})
}

func TestARejectionCountsIfTheRunningReleaseTakesTheFile(t *testing.T) {
	kraft(t, func(r *rig) {
		r.machines[101].add("num.io.threads=${env:THREADS}")
		r.machines[101].parse = newReleaseRejects("num.io.threads", "Value must be at least 1")
		r.machines[102].parse = newReleaseRejects("log.dirs", "Class a.Builder could not be found.")
		r.swap("3.9.2").halts("Value must be at least 1")
		r.machines[101].parse = nil
		r.swap("3.9.2").halts("copy the jar of that class into")
	})
}

func TestATargetThatCannotBeAskedIsOnlyAWarning(t *testing.T) {
	kraft(t, func(r *rig) {
		r.machines[101].add("num.io.threads=${env:THREADS}")
		r.machines[101].parse = func(bool, string) (string, error) { return "Not a number of type INT", nil }
		r.machines[102].parse = func(bool, string) (string, error) { return "Class a.Builder could not be found.", nil }
		r.machines[103].parse = func(bool, string) (string, error) { return "", errors.New("timed out") }
		r.swap("3.9.2").restarts(1, 101, 102, 103)
		const warning = ": Kafka 3.9.2 could not check its properties file: "
		r.wantSaid("controller 1" + warning + "the login cannot run")
		r.wantSaid("broker 101" + warning + "the login may lack its config providers")
		r.wantSaid("broker 102" + warning + "the login may lack its config providers or its plugins")
		r.wantSaid("broker 103" + warning + "timed out")
	})
}

func TestASwapCommandIsSaidToSkipTheParse(t *testing.T) {
	kraft(t, func(r *rig) {
		r.dryRun = true
		r.swapBy("true", "3.9.2").isOnlyProposed()
		r.wantSaid("the nodes' properties files cannot be checked against 3.9.2 before the first stop")
	})
}

func TestAJWKSEndpointNeedsItsFlagAndAReleaseThatChecksSignatures(t *testing.T) {
	kraft(t, func(r *rig) {
		r.ClientsUpgraded = true
		r.dryRun = true
		m := r.machines[102]
		m.add("sasl.oauthbearer.jwks.endpoint.url=https://idp.example/keys?a=b")
		r.swap("4.1.2").refuses("broker 102: Kafka 4 does not start unless -D" + release.AllowedURLsProperty)
		m.javaFlag = "-D" + release.AllowedURLsProperty + "=https://idp.example/token,https://idp.example/keys?a=b"
		r.swap("4.1.1").refuses("upgrade to 4.1.2")
		r.swap("4.1.2").isOnlyProposed()
		r.wantSaid("over an hour ahead")
	})
}

func TestATopicSettingThatKafka4RemovedIsRefusedWithItsCommand(t *testing.T) {
	for _, key := range []string{"message.downconversion.enable", "message.timestamp.difference.max.ms"} {
		t.Run(key, func(t *testing.T) {
			kraft(t, func(r *rig) {
				r.ClientsUpgraded = true
				check(r.AlterTopics(r.Context(), map[string]cluster.Changes{"orders": {key: "1"}}))
				r.swap("4.1.1").refuses("--delete-config " + key + " --entity-type topics --entity-name orders")
			})
		})
	}
}

func TestAnAddedJarIsWarnedOfUntilTheUnpackedReleaseHasIt(t *testing.T) {
	kraft(t, func(r *rig) {
		const added = "libs/cruise-control-metrics-reporter-2.5.141.jar"
		m := r.machines[101]
		check(os.WriteFile(filepath.Join(m.link, added), nil, 0o644))
		m.parse = newReleaseRejects("log.dirs", "Class a.Reporter could not be found.")
		r.swap("3.9.2").halts("a.Reporter")
		r.wantSaid("broker 101: the new release lacks what was added to libs: " + filepath.Base(added) + ";")

		check(os.WriteFile(filepath.Join(filepath.Dir(m.link), "kafka-3.9.2", added), nil, 0o644))
		r.said = nil
		r.dryRun = true
		r.swap("3.9.2").isOnlyProposed()
		r.wantNotSaid("added to libs")
	})
}
