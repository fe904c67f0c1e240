package rollout

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/gate"
	"kafkaops/internal/host/install"
	"kafkaops/internal/op"
	"kafkaops/internal/op/configure"
	"kafkaops/internal/op/watch"
	"kafkaops/internal/properties"
	"kafkaops/internal/properties/serverconfig"
	"kafkaops/internal/words"
)

// check refuses what would do harm or have no effect. A restart loads the whole file, so each check looks at
// every difference from what the node runs, also at one that somebody else has left in the file.
func (r *Rollout) check(ctx context.Context, s *cluster.Snapshot, nodes []*node) error {
	restarts := slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return !n.needsRestart })
	if err := r.checkNotHidden(nodes, restarts); err != nil {
		return err
	}
	if err := r.checkListeners(ctx, s, restarts); err != nil {
		return err
	}
	if err := await.EachNamed(restarts, await.NoLimit, func(n *node) error { return r.checkNode(ctx, s, n) }); err != nil {
		return err
	}
	if err := r.checkMinISR(ctx, s, restarts); err != nil {
		return err
	}
	r.warnOfControllers(s, restarts)
	return nil
}

// checkNotHidden refuses to set a key that something else beats. For a revert, and for a file that another tool
// owns, it only warns: the node should still load its file.
func (r *Rollout) checkNotHidden(nodes, restarts []*node) error {
	bootstrap := cmp.Or(r.session.Client.Addresses()...)
	if r.Mode == Set {
		if err := await.EachNamed(nodes, await.NoLimit, func(n *node) error { return n.checkNotHidden(bootstrap) }); err != nil {
			return err
		}
	}
	for _, n := range restarts {
		if err := n.checkNotHidden(bootstrap); err != nil {
			r.session.Events.Emit(op.Warnf("%s: %v; %s", n.Node, err, fault.Of(err).Advice()))
		}
		for _, key := range n.keys {
			if own := n.restart().ListenersOwnKeys(key, n.keys); len(own) > 0 {
				r.session.Events.Emit(op.Warnf("%s has %s, so %s does not apply to that listener", n.Node, words.And(own), key))
			}
		}
	}
	return nil
}

// checkUnaskedVoter holds a file against what the cluster and the host show, since the voter does not say what it runs.
func (n *node) checkUnaskedVoter(ctx context.Context, s *cluster.Snapshot) error {
	next := n.valuesWith(n.planned)
	if err := next.CheckVoters(s.Voters()); err != nil {
		return err
	}
	state, err := n.file.Host.LogDirState(ctx, next.MetadataDir())
	if err != nil || state == install.Formatted || n.file.Process != nil && n.file.Process.InContainer {
		return err
	}
	return fault.New(fault.Refused, "%s names %s for the metadata log, and that directory is not formatted", n.file.Path, next.MetadataDir()).
		WithHint("name the directory that holds the node's metadata log")
}

func (n *node) checkNotHidden(bootstrap string) error {
	restart := n.restart()
	for _, key := range n.keys {
		if err := n.file.CheckNotOverridden(key); err != nil {
			return err
		}
		if err := restart.CheckNotHidden(key, bootstrap); err != nil {
			return err
		}
	}
	return nil
}

func (r *Rollout) checkNode(ctx context.Context, s *cluster.Snapshot, n *node) error {
	if n.notAsked != nil && n.Voter {
		if err := n.checkUnaskedVoter(ctx, s); err != nil {
			return err
		}
	}
	if err := serverconfig.CheckReserved(n.differences()); err != nil {
		return fault.Of(err).WithDetails("the running node and " + n.file.Path + " on " + n.Where() + " have different values for that key")
	}
	if err := r.checkLogDirs(ctx, n, n.restart()); err != nil {
		return err
	}
	if n.isEdited() {
		if max(len(n.current.String()), len(n.planned.String())) > configure.MaxFileBytes {
			return fault.New(fault.Usage, "%s would be too large: the limit for a file that is edited is %d KiB", n.file.Path, configure.MaxFileBytes>>10)
		}
		// The parse takes a JVM, so the other check runs beside it.
		checks := []func(context.Context) error{n.file.CheckEditable, n.checkKafkaParses}
		return cmp.Or(await.Each(checks, await.NoLimit, func(check func(context.Context) error) error { return check(ctx) })...)
	}
	return n.checkKafkaParses(ctx)
}

func (n *node) parse(ctx context.Context, file *properties.File) (install.Verdict, error) {
	return n.file.Host.Parse(ctx, n.file.Process, n.file.Process.WithOverrides(file))
}

func (n *node) checkKafkaParses(ctx context.Context) error {
	verdict, err := n.parse(ctx, n.planned)
	n.notParsed = verdict.NotAsked
	if err != nil || verdict.Rejection == "" {
		return err
	}
	next := n.valuesWith(n.planned)
	reason := n.report.Redact(verdict.Rejection, next)
	// A config provider may need a file or a variable that only the service has.
	namesChangedKey := slices.ContainsFunc(n.differences(), func(key string) bool { return strings.Contains(verdict.Rejection, key) })
	if next.UsesProvider() && !namesChangedKey {
		n.notParsed = "the login may not be able to use its config providers: " + reason
		return nil
	}
	return fault.New(fault.Usage, "its Kafka would not start with the new %s: %s", n.file.Path, reason).
		WithHint("correct the setting that Kafka names")
}

func (r *Rollout) checkLogDirs(ctx context.Context, n *node, restart serverconfig.Restart) error {
	var disk cluster.Disk
	if n.Serving() && len(restart.LostLogDirs()) > 0 {
		var err error
		disk, err = r.cluster.Disk(ctx, n.ID)
		if err != nil {
			return err
		}
	}
	if err := restart.CheckLogDirs(disk); err != nil {
		return err
	}
	for _, dir := range restart.AddedLogDirs() {
		state, err := n.file.Host.LogDirState(ctx, dir)
		switch {
		case err != nil:
			return err
		case !strings.HasPrefix(dir, "/"):
			return fault.New(fault.Usage, "the new log directory %s is not an absolute path", dir)
		case state == install.NoParent:
			return fault.New(fault.Refused, "the folder above the new log directory %s does not exist on %s", dir, n.Where()).
				WithHint("check the path, and that its disk is mounted")
		case state == install.Unformatted && r.Mode == IfChanged && restart.Next.IsKRaft():
			return fault.New(fault.Refused, "the new log directory %s is not formatted, so the node would not start", dir).
				WithHint("as Kafka's user on %s, run: kafka-storage.sh format --ignore-formatted --cluster-id %s --config %s",
					n.Where(), n.identity.ClusterID, n.file.Path)
		}
	}
	return nil
}

// checkListeners asks every broker, selected or not, how it reaches the others.
func (r *Rollout) checkListeners(ctx context.Context, s *cluster.Snapshot, restarts []*node) error {
	changing := slices.DeleteFunc(slices.Clone(restarts), func(n *node) bool { return !n.restart().ChangesListeners() })
	if len(changing) == 0 {
		return nil
	}
	brokers := map[cluster.NodeID]serverconfig.Values{}
	for _, id := range s.NodeIDs(cluster.Node.Serving) {
		broker, _ := s.Node(id)
		settings, err := r.cluster.NodeSettings(ctx, broker)
		if err != nil {
			return err
		}
		brokers[id], _ = serverconfig.Report(settings).Loaded(nil)
	}
	return await.EachNamed(changing, await.NoLimit, func(n *node) error {
		others := maps.Clone(brokers)
		delete(others, n.ID)
		return n.restart().CheckListeners(others)
	})
}

// checkMinISR asks the gate about the cluster as it would be with the highest new min ISR.
func (r *Rollout) checkMinISR(ctx context.Context, s *cluster.Snapshot, restarts []*node) error {
	minISR := 0
	var ids cluster.NodeIDs
	for _, n := range restarts {
		ids = append(ids, n.ID)
		if slices.Contains(n.differences(), cluster.MinISRKey) {
			value, _ := strconv.Atoi(n.planned.Values()[cluster.MinISRKey]) // Kafka's default is 1, which blocks nothing.
			minISR = max(minISR, value)
		}
	}
	if minISR <= 1 {
		return nil
	}
	settings, err := r.cluster.TopicSettings(ctx, slices.Sorted(maps.Keys(s.Topics)), cluster.MinISRKey)
	if err != nil {
		return err
	}
	raised := new(*s)
	raised.Partitions = slices.Clone(s.Partitions)
	for i, p := range raised.Partitions {
		if source := settings[p.Topic][cluster.MinISRKey].Source; source == cluster.FromFile || source == cluster.FromDefault {
			raised.Partitions[i].MinISR = max(p.MinISR, minISR)
		}
	}
	if risks := gate.Blockers(raised, r.config.Policy, ids); len(risks) > 0 {
		return watch.Refusal(risks, "cannot roll out "+cluster.MinISRKey+"="+strconv.Itoa(minISR))
	}
	return nil
}

func (r *Rollout) warnOfControllers(s *cluster.Snapshot, restarts []*node) {
	var keys []string
	for _, n := range restarts {
		keys = append(keys, slices.DeleteFunc(slices.Clone(n.keys), func(key string) bool { return !serverconfig.IsForControllers(key) })...)
	}
	leftOut := slices.DeleteFunc(s.Voters(), func(id cluster.NodeID) bool { return r.nodes[id] != nil })
	if len(keys) == 0 || len(leftOut) == 0 {
		return
	}
	slices.Sort(keys)
	r.session.Events.Emit(op.Warnf("the controllers use their own value of %s, and these controllers are not selected: %s",
		words.And(slices.Compact(keys)), leftOut))
}
