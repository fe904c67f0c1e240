package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"

	"kafkaops/internal/dev/lab"
)

func init() { fromKafka25.add(fiveStagesSurviveMistakesAndKills) }

const (
	protocolKey = "inter.broker.protocol.version"
	formatKey   = "log.message.format.version"
)

// fiveStagesSurviveMistakesAndKills is one story, because a refusal or a kill costs no restart.
func fiveStagesSurviveMistakesAndKills(s *scene) {
	u := s.newUpgrader()
	archive := s.tarball("2.8.2")
	unpinned := map[int32]string{}
	for _, node := range s.cluster.Nodes() {
		unpinned[node.ID] = s.contents(node.PropertiesFile())
	}
	verify := s.startLightLoad()

	u.wantPosition("unpinned", "pin")
	u.refusesFalseStarts(archive)
	u.finish(u.holdWhileDown("pin").kill()...)
	u.wantPosition("ready", "swap")
	s.wantRolled(1)

	u.swapsDespiteRevertedFiles(archive, unpinned)
	s.wantRunning("2.8.2", s.cluster.Nodes()...)
	s.wantSettings("2.5", "2.5")
	s.awaitFinding("upgrade-unfinished")
	for _, node := range u.wantPosition("swapped", "bump-protocol").Nodes {
		if node.Running != "2.8.2" || node.Installed != "2.8.2" {
			s.Errorf("the status shows %+v, want 2.8.2", node)
		}
	}

	adminLink := filepath.Join(s.TempDir(), "kafka")
	s.must(s.release("2.5.1").Install(adminLink + "_2.13-2.5.1"))
	s.must(os.Symlink(adminLink+"_2.13-2.5.1", adminLink))
	clients := []string{"clients", "--archive", archive, "--admin-host", "node101", "--install-link", adminLink}
	u.wantIdle(3, clients...).wantText("bump-protocol first")
	u.wantIdle(3, "bump-format", "--clients-upgraded").wantText("bump-protocol first")

	bump := u.holdWhileBooting("bump-protocol").kill()
	s.must(s.cluster.AwaitHealthy(s.Context()))
	u.wantPosition("bumping-protocol", "bump-protocol")
	u.finish(bump...)
	s.wantSettings("2.8", "2.5")
	u.wantPosition("protocol-bumped", "bump-format")
	u.wantIdle(3, "rollback").wantText("cannot roll back to 2.5.1", "cannot be undone", "mirrored")

	u.finish(clients...)
	if _, err := os.Stat(filepath.Join(adminLink, "libs", "kafka_2.13-2.8.2.jar")); err != nil {
		s.Errorf("the admin host lacks the new release: %v", err)
	}

	u.wantIdle(3, "bump-format").wantText("--clients-upgraded")
	u.finish(u.holdWhileBooting("bump-format", "--clients-upgraded").kill()...)
	s.wantSettings("2.8", "2.8")
	u.wantPosition("ready", "swap")

	elsewhere := s.newUpgrader()
	elsewhere.wantIdle(0, "run", "--archive", archive, "--finalize", "--clients-upgraded").wantChanged(false)
	elsewhere.wantIdle(0, clients...).wantChanged(false)
	// A roll for each of the four stages that touch brokers would take twelve.
	s.wantRolled(10)
	s.wantAllStored(verify.endLoad().wantCleanPass())
}

func (u upgrader) refusesFalseStarts(archive string) {
	truncated := filepath.Join(u.TempDir(), "truncated.tgz")
	u.must(os.WriteFile(truncated, []byte(u.contents(archive)[:5*megabyte]), 0o600))
	u.wantIdle(2, "run", "--archive", truncated).wantText("truncated or damaged")
	u.wantIdle(2, "run", "--archive", archive, "--sha512", strings.Repeat("0", 128)).wantText("wrong checksum")
	u.wantIdle(3, "run", "--swap-command", "true", "--to", "4.1.1", "--clients-upgraded").wantText("no ZooKeeper mode", "migrate to KRaft")
	u.wantIdle(3, "swap", "--archive", archive).wantText("is not pinned", "pin first")
	u.wantIdle(3, "rollback").wantText("no record of an earlier release")
	u.query("plan", "--to", "2.8.0").wantStatus(0).wantText("known upgrade bug", "upgrade to 2.8.1")
}

// swapsDespiteRevertedFiles plays a configuration manager that puts the unpinned files back in mid-roll.
func (u upgrader) swapsDespiteRevertedFiles(archive string, unpinned map[int32]string) {
	swap := u.holdWhileDown("swap", "--archive", archive)
	others := slices.DeleteFunc(u.cluster.Nodes(), func(n *lab.Node) bool { return n == swap.node })
	for _, node := range others {
		u.must(os.WriteFile(node.PropertiesFile(), []byte(unpinned[node.ID]), 0o600))
	}
	swap.latch.open()
	swap.wantStatus(1).wantText("does not have " + protocolKey + "=2.5")
	u.wantRunning("2.8.2", swap.node)
	u.wantRunning("2.5.1", others...)
	u.wantPosition("swapping", "swap")
	u.awaitFinding("versions-differ")
	u.wantIdle(3, "bump-protocol").wantText("finish the swap first")
	u.wantIdle(3, "swap", "--archive", archive).wantText("is not pinned")

	u.finish("pin")
	u.wantRolled(2)
	u.finish(u.holdWhileDown("swap", "--archive", archive).kill()...)
}

// wantSettings asks every broker for the series of its protocol and its message format.
func (s *scene) wantSettings(protocol, format string) {
	s.Helper()
	described, err := kadm.NewClient(s.newClient()).DescribeBrokerConfigs(s.Context(), s.cluster.Brokers().IDs()...)
	s.must(err)
	for _, broker := range described {
		s.must(broker.Err)
		for key, want := range map[string]string{protocolKey: protocol, formatKey: format} {
			if got := configValue(broker, key); got != want && !strings.HasPrefix(got, want+"-IV") {
				s.Errorf("broker %s has %s=%s, want %s", broker.Name, key, got, want)
			}
		}
	}
}

func configValue(resource kadm.ResourceConfig, key string) string {
	for _, config := range resource.Configs {
		if config.Key == key {
			return config.MaybeValue()
		}
	}
	return ""
}
