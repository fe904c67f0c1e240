package upgrade

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host/install"
	"kafkaops/internal/op/configure"
	"kafkaops/internal/op/upgrade/archive"
	"kafkaops/internal/release"
	"kafkaops/internal/words"
)

// preflight checks everything about the way to a release that can be known beforehand.
func (sv Surveyor) preflight(ctx context.Context, s *Survey, target Target, clientsUpgraded bool) (Findings, error) {
	findings := findingsOf(release.CheckPath(s.clusterState(), target.Version))
	findings = append(findings, s.checkAbsentNodes()...)
	if s.cutsOffOldClients(target.Version) && !clientsUpgraded {
		hint := fault.Hintf("upgrade the clients first, and give --clients-upgraded")
		findings = append(findings, Finding{Check: oldClientsCheck, Message: "the swap " + harmOfKafka4, Hint: hint})
	}
	toSwap := s.filter(func(n *Node) bool { return n.Up() && n.needsSwap(target.Version) })
	if len(toSwap) == 0 {
		return findings, nil
	}
	ofNodes, err := checkEach(toSwap, func(node *Node) (Findings, error) { return sv.checkNode(ctx, s, node, target) })
	if err != nil {
		return nil, err
	}
	ofTopics, err := sv.checkTopics(ctx, s, target.Version)
	if err != nil {
		return nil, err
	}
	return slices.Concat(findings, ofNodes, ofTopics), nil
}

const harmOfKafka4 = "to Kafka 4 cuts off clients older than 2.1"

func (s *Survey) cutsOffOldClients(target release.Version) bool {
	oldest := s.binaries().oldest
	return !oldest.IsZero() && oldest.Before(release.KRaftOnly) && !target.Series().Before(release.KRaftOnly)
}

// checkAbsentNodes finds the nodes that are down, and the stale registrations.
func (s *Survey) checkAbsentNodes() Findings {
	var findings Findings
	for _, node := range s.Snapshot.Nodes {
		switch {
		case node.Stale:
			findings = append(findings, Finding{
				Check:   staleRegistrationCheck,
				Message: node.String() + " is gone but still registered, which will keep the features from being finalised",
				Hint:    fault.Hintf("unregister it with: %s", unregisterCommand(node.ID)),
			})
		case !node.Up():
			down := s.filter(func(n *Node) bool { return n.ID == node.ID })
			findings = append(findings, blocking(nodeDownCheck, startFirst(down...), "%s is not up", node)...)
		}
	}
	return findings
}

// checkTopics reports each finding once. Its hint has the command for the first topic.
func (sv Surveyor) checkTopics(ctx context.Context, s *Survey, target release.Version) (Findings, error) {
	names := slices.Sorted(maps.Keys(s.Snapshot.Topics))
	topics, err := sv.Cluster.TopicSettings(ctx, names, release.CheckedTopicKeys()...)
	if err != nil {
		return nil, err
	}
	groups := findingGroups{}
	for _, name := range names {
		for key, setting := range topics[name] {
			if setting.Source != cluster.FromTopic {
				continue
			}
			for _, finding := range findingsOf(release.CheckTopic(map[string]string{key: setting.Value}, target)) {
				withCommand := finding
				withCommand.Hint = fault.Hintf("%s, one topic at a time: %s", finding.Hint, fixTopicCommand(name, key))
				groups.add(finding.key(), "topic "+name, withCommand)
			}
		}
	}
	return groups.list(), nil
}

func fixTopicCommand(topic, key string) fault.Command {
	fix := fault.Command{"--delete-config", key}
	if key == release.SegmentKey {
		fix = fault.Command{"--add-config", key + "=1048576"}
	}
	command := append(fault.Command{"kafka-configs", "--alter"}, fix...)
	return append(command, "--entity-type", "topics", "--entity-name", topic)
}

// checkEach checks several nodes at once, and reports each finding once.
func checkEach(nodes []*Node, check func(*Node) (Findings, error)) (Findings, error) {
	var mu sync.Mutex
	groups := findingGroups{}
	err := await.EachNamed(nodes, hostsAtOnce, func(node *Node) error {
		findings, err := check(node)
		mu.Lock()
		defer mu.Unlock()
		for _, finding := range findings {
			groups.add(finding.key(), node.String(), finding)
		}
		return err
	})
	return groups.list(), err
}

func (sv Surveyor) checkNode(ctx context.Context, s *Survey, node *Node, target Target) (Findings, error) {
	if node.HostErr != nil {
		return blocking(hostCheck, fault.Of(node.HostErr).Advice(), "its host cannot be checked: %v", node.HostErr), nil
	}
	settings, err := sv.readNextSettings(ctx, node)
	if err != nil {
		return nil, err
	}
	to := target.Version.Series()
	ofJava, err := sv.checkJava(ctx, node, to)
	if err != nil {
		return nil, err
	}
	findings := slices.Concat(
		findingsOf(release.CheckSettings(settings, node.Series, to)),
		findingsOf(release.CheckOAuth(settings, node.allowedURLs(), node.Series, target.Version)),
		findingsOf(release.CheckDefaults(settings, node.Series, to)),
		ofJava,
	)
	if target.Archive == nil {
		return findings, nil
	}
	ofLayout, err := sv.checkLink(ctx, s, node, settings)
	if err != nil || len(ofLayout) > 0 {
		return append(findings, ofLayout...), err
	}
	ofRoom, err := sv.checkRoomForRelease(ctx, node, target.Archive)
	if err != nil {
		return nil, err
	}
	ofJars, err := sv.checkAddedJars(ctx, node, target.Archive)
	return slices.Concat(findings, ofRoom, ofJars), err
}

// checkAddedJars finds the operator's own jars that the swap would leave behind.
func (sv Surveyor) checkAddedJars(ctx context.Context, node *Node, a *archive.Archive) (Findings, error) {
	machine := sv.hostOf(node.Node)
	present, err := machine.LibsJars(ctx, node.Link)
	if err != nil {
		return nil, err
	}
	if len(release.CheckAddedJars(present, a.Jars)) == 0 {
		return nil, nil
	}
	// The operator may have copied the jars into a release that an earlier run unpacked.
	destination, isUnpacked, err := machine.UnpackDestination(ctx, node.Link, a.Folder, a.SHA512)
	var copied []string
	if err == nil && isUnpacked {
		copied, err = machine.LibsJars(ctx, destination)
	}
	return findingsOf(release.CheckAddedJars(present, slices.Concat(a.Jars, copied))), err
}

func (sv Surveyor) checkJava(ctx context.Context, node *Node, to release.Series) (Findings, error) {
	java := 0
	if node.Process != nil {
		var err error
		java, err = sv.hostOf(node.Node).JavaVersion(ctx, node.Process)
		if err != nil {
			return nil, err
		}
	}
	// A node that runs Kafka 4 already has a Java that is new enough, even if the host does not show its version.
	if java == 0 && !node.Series.Before(release.KRaftOnly) {
		return nil, nil
	}
	return findingsOf(release.CheckJava(java, to)), nil
}

// checkLink finds what stands in the way of switching the node's install link.
func (sv Surveyor) checkLink(ctx context.Context, s *Survey, node *Node, settings configure.Settings) (Findings, error) {
	nameTheLink := fault.Hintf("name the link that the service starts Kafka through with --install-link, or use --swap-command")
	if !path.IsAbs(node.Link) {
		return blocking(installLinkCheck, nameTheLink, "its install link is not known as an absolute path"), nil
	}
	var err error
	node.linkTarget, err = sv.hostOf(node.Node).LinkTarget(ctx, node.Link)
	if err != nil && !errors.Is(err, install.ErrNotLink) {
		return nil, err
	}
	if node.linkTarget == "" {
		return blocking(installLinkCheck, nameTheLink, "%s is not a symbolic link", node.Link), nil
	}
	if err := sv.checkLinkOwner(ctx, s, node); err != nil {
		refusal := fault.Of(err)
		if refusal.Kind != fault.Refused {
			return nil, err
		}
		reasons := append([]string{err.Error()}, refusal.Details...)
		return blocking(installLinkCheck, refusal.Advice(), "%s", strings.Join(reasons, "; ")), nil
	}
	// Behind the link, the new release would bring another properties file and empty log directories.
	needed := []string{node.Properties, settings["log.dir"], settings["metadata.log.dir"]}
	needed = append(needed, strings.Split(settings["log.dirs"], ",")...)
	for _, name := range needed {
		if isInside(strings.TrimSpace(name), node.Link) {
			hint := fault.Hintf("move that path out of the release's folder first")
			return blocking(installLinkCheck, hint, "%s lies behind the install link, so the swap would leave it in the old release", name), nil
		}
	}
	return nil, nil
}

func isInside(name, dir string) bool {
	return strings.HasPrefix(path.Clean(name)+"/", path.Clean(dir)+"/")
}

// checkRoomForRelease checks that the archive can be unpacked beside the node's link.
func (sv Surveyor) checkRoomForRelease(ctx context.Context, node *Node, a *archive.Archive) (Findings, error) {
	machine := sv.hostOf(node.Node)
	if err := machine.CheckWritable(ctx, node.Link); err != nil {
		return nil, err
	}
	_, isUnpacked, err := machine.UnpackDestination(ctx, node.Link, a.Folder, a.SHA512)
	if err != nil || isUnpacked {
		return nil, err
	}
	dir := path.Dir(node.Link)
	free, err := machine.FreeBytes(ctx, dir)
	margin := a.Bytes / 10
	if err != nil || free >= a.Bytes+margin {
		return nil, err
	}
	const format = "%s has %s free, and the release takes %s"
	return blocking(diskSpaceCheck, fault.Hintf("free some space on that volume"), format, dir, words.Size(free), words.Size(a.Bytes)), nil
}
