package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"kafkaops/internal/cluster"
	"kafkaops/internal/release"
)

// probeKeys are the settings that a probe reads.
var probeKeys = []string{
	cluster.MinISRKey, votersKey, fetchTimeoutKey, cluster.MigrationKey, rolesKey, controllerListenersKey, protocolMapKey,
	release.ProtocolKey, cluster.ControlledShutdownKey,
}

// probe is what one broker says about itself when it is asked directly.
type probe struct {
	address string
	// noAnswerReason is empty if the broker answered.
	noAnswerReason string
	brokerList     brokerList
	logDirs        []cluster.LogDir
	disk           *cluster.Disk
	minISR         int
	quorum         quorumSettings
	roles          []cluster.Role
	// mode is empty unless the broker's release can migrate.
	mode cluster.Mode
	flag cluster.MigrationFlag
	// protocol is zero if the broker does not show it.
	protocol                release.Series
	skipsControlledShutdown bool
	gaps                    []cluster.Gap
}

func (p probe) answered() bool { return p.noAnswerReason == "" }

// requestFailed tells a broker that rejects a request, and so has answered, from a broker that sends no reply.
func (p *probe) requestFailed(doing, acl string, err error) {
	if isBrokerError(err) {
		p.gaps = append(p.gaps, gapFor(doing, acl, err))
	} else {
		p.noAnswerReason = p.address + ": " + err.Error()
	}
}

// probes asks every broker at once, while the rest of the snapshot is read.
type probes struct {
	pool    *connPool
	lists   *brokerListCache
	running sync.WaitGroup
	// replicaDirs says to ask where each replica is.
	replicaDirs bool

	mu      sync.Mutex
	results map[cluster.NodeID]probe
	// answered is in the order of arrival, so the quickest broker is first.
	answered []brokerConn
}

func (c *Client) startProbes(ctx context.Context, first brokerList, lists *brokerListCache, query cluster.Query) *probes {
	ps := &probes{pool: c.pool, lists: lists, results: map[cluster.NodeID]probe{}, replicaDirs: query.ReplicaDirs || query.ForStop}
	for _, id := range query.Avoid {
		ps.results[id] = probe{address: first.brokers[id].address(), noAnswerReason: "it was not asked"}
	}
	// The probes get half of the time. The other half is left for reading the cluster again from another broker.
	ctx, cancel := context.WithTimeout(ctx, c.timeout/2)
	ps.start(ctx, first)
	go func() {
		ps.running.Wait()
		cancel()
	}()
	return ps
}

// start probes each broker in the list that has no probe yet.
func (ps *probes) start(ctx context.Context, list brokerList) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	for id, at := range list.brokers {
		if _, started := ps.results[id]; started {
			continue
		}
		ps.results[id] = probe{}
		ps.running.Go(func() {
			result := ps.probeBroker(ctx, id, ps.pool.to(at.address()))
			ps.mu.Lock()
			defer ps.mu.Unlock()
			ps.results[id] = result
		})
	}
}

func (ps *probes) probeBroker(ctx context.Context, id cluster.NodeID, broker brokerConn) probe {
	p := probe{address: broker.address}
	list, err := ps.lists.get(ctx, broker)
	if isAuthError(err) {
		// The broker is running. The gap keeps it from being taken for a stopped broker.
		p.noAnswerReason = err.Error()
		p.gaps = []cluster.Gap{{Reason: fmt.Sprintf("cannot ask broker %s: %v", id, err)}}
		return p
	}
	if err != nil {
		p.noAnswerReason = broker.address + ": " + err.Error()
		return p
	}
	p.brokerList = list
	ps.noteAnswer(broker)
	// This broker may know brokers that the first list lacks.
	ps.start(ctx, list)

	dirs, err := describeLogDirs(ctx, broker, noPartitions)
	if len(dirs) > 1 && ps.replicaDirs {
		dirs, err = describeLogDirs(ctx, broker, allPartitions)
		p.disk = new(cluster.NewDisk(dirs))
	}
	if err != nil {
		p.requestFailed("describe the log directories of broker "+id.String(), aclDescribeCluster, err)
	}
	for _, dir := range dirs {
		p.logDirs = append(p.logDirs, dir.LogDir)
	}

	settings, err := describeBrokerSettings(ctx, broker, id, probeKeys...)
	if err != nil {
		p.requestFailed("read the settings of broker "+id.String(), aclDescribeClusterConfigs, err)
		return p
	}
	p.mode, p.flag = modeAndFlag(settings)
	p.roles = cluster.ParseRoles(settings[rolesKey].Value)
	p.minISR, _ = strconv.Atoi(settings[cluster.MinISRKey].Value)
	p.protocol, _ = release.ParseSeries(settings[release.ProtocolKey].Value)
	p.skipsControlledShutdown = strings.EqualFold(settings[cluster.ControlledShutdownKey].Value, "false")
	p.quorum = parseQuorumSettings(settings)
	return p
}

func (ps *probes) noteAnswer(broker brokerConn) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	ps.answered = append(ps.answered, broker)
}

// wait returns every broker's result.
func (ps *probes) wait() map[cluster.NodeID]probe {
	ps.running.Wait()
	return ps.results
}

// answeredExcept lists the other brokers that have answered so far.
func (ps *probes) answeredExcept(source brokerConn) []brokerConn {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(ps.answered), func(broker brokerConn) bool { return broker == source })
}

// kraftBroker finds a broker that says that it is in KRaft mode.
func (ps *probes) kraftBroker() (brokerConn, bool) {
	results := ps.wait()
	for _, id := range slices.Sorted(maps.Keys(results)) {
		if results[id].mode == cluster.KRaft {
			return results[id].brokerList.from, true
		}
	}
	return brokerConn{}, false
}

// betterThan finds another broker to read from when the source's view is in doubt. The view is in
// doubt if the source has stopped answering, or if more brokers list another broker than list the source.
func (ps *probes) betterThan(source brokerConn) (brokerConn, bool) {
	results := ps.wait()
	timesListed := map[brokerConn]int{}
	sourceIsBroker := false
	for _, p := range results {
		if p.address == source.address {
			sourceIsBroker = true
		}
		for id := range p.brokerList.brokers {
			if listed := results[id]; listed.answered() {
				timesListed[listed.brokerList.from]++
			}
		}
	}
	if len(timesListed) == 0 {
		return brokerConn{}, false
	}
	counts := slices.Collect(maps.Values(timesListed))
	most := slices.Max(counts)
	allAgree := most == slices.Min(counts)
	// A bootstrap address may be an alias or a load balancer. Such an address is trusted only if all brokers agree.
	if timesListed[source] == most || (!sourceIsBroker && allAgree) {
		return brokerConn{}, false
	}
	for _, candidate := range ps.answered {
		if timesListed[candidate] == most {
			return candidate, true
		}
	}
	return brokerConn{}, false
}
