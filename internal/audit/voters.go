package audit

import (
	"slices"

	"kafkaops/internal/release"
	"kafkaops/internal/words"
)

const wantedVoters = 3

// fewVoters finds nothing in ZooKeeper mode, because ZooKeeper's own nodes cannot be seen through Kafka.
func (a *auditor) fewVoters() []Finding {
	voters := a.Snapshot.Voters()
	if len(voters) == 0 || len(voters) >= wantedVoters {
		return nil
	}
	f := Finding{
		Nodes:  voters,
		Reason: "the controller quorum has " + words.Count(len(voters), "voter") + ", so no leader can be elected while a voter restarts",
	}
	oldest := a.oldestRelease()
	switch {
	case a.Finalized == nil:
		f.Advice = "it is not known whether the quorum can grow: audit again once a broker in KRaft mode answers"
	case a.Finalized[release.QuorumVersion] > 0:
		f.Advice = "install Kafka for " + words.Count(wantedVoters-len(voters), "more controller") +
			", and run the fix for each, with its id and its listener in place of ID@HOST:PORT"
		f.Fix = command(replaceBroker, "controller", "--to", "ID@HOST:PORT")
	case !oldest.IsZero() && oldest.Before(release.DynamicQuorum):
		f.Advice = "a static quorum cannot grow, and Kafka " + oldest.String() + " cannot make it dynamic: put a tarball of " +
			release.DynamicQuorum.String() + " or later in place of FILE, and audit again"
		f.Fix = command(upgrade, "run", "--archive", "FILE")
		if slices.ContainsFunc(a.Snapshot.AllNodes(), a.predatesKafka4) {
			f.needUpgradedClients(kafka4DropsClients)
		}
	default:
		f.Advice = "a static quorum cannot grow: make it dynamic, which cannot be undone and finalises every feature, and audit again"
		f.Fix = command(upgrade, "bump-protocol", "--dynamic-quorum")
	}
	return []Finding{f}
}
