package reassign

import (
	"cmp"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
)

// drain finds a new broker for each replica on an old broker, and moves no other replica. A named successor takes the
// old broker's position, and so gets its leaders. Without successors, the leaders stay where the demotion has spread them.
func (pl *placer) drain(
	partitions []*cluster.Partition, demoted []cluster.NodeIDs,
) (assignments []Assignment, diverted []cluster.PartitionID, err error) {
	placements := pl.begin(partitions)
	lists := make([]cluster.NodeIDs, len(partitions))
	for _, i := range largestFirst(placements) {
		p := &placements[i]
		if len(pl.request.To) == 0 {
			p.replicas = demoted[i]
		}
		if err := pl.replaceOldBrokers(p); err != nil {
			return nil, nil, err
		}
		if last := p.replicas[len(p.replicas)-1]; len(pl.request.To) == 0 && len(p.replicas) > 1 && !p.Replicas.Has(last) {
			p.replicas = beforeLastFollower(p.replicas.Without(last), last)
		}
		lists[i] = p.replicas
		isDiversion := func(id cluster.NodeID) bool { return !p.Replicas.Has(id) && !pl.byID[id].requested }
		if slices.ContainsFunc(p.replicas, isDiversion) {
			diverted = append(diverted, p.PartitionID)
		}
	}
	prefersOldBroker := func(p *cluster.Partition) bool { return pl.request.From.Has(p.Preferred()) }
	if !slices.ContainsFunc(partitions, prefersOldBroker) {
		pl.giveSuccessorsLeaders(lists)
	}
	for i := range placements {
		placements[i].replicas = lists[i]
	}
	slices.SortFunc(diverted, cluster.PartitionID.Compare)
	return pl.changes(placements), diverted, nil
}

// replaceOldBrokers puts a new broker in the position of each old broker.
func (pl *placer) replaceOldBrokers(p *placement) error {
	successors, fits := pl.withSuccessors(p.Partition, p.replicas)
	for at, id := range p.replicas {
		if !pl.request.From.Has(id) {
			continue
		}
		var to *candidate
		if fits {
			to = pl.byID[successors[at]]
		} else {
			to = pl.best(p)
		}
		if to == nil {
			return pl.noBrokerLeft(p.Partition, id)
		}
		pl.replace(p, id, to)
	}
	before := racks(pl.s, p.Replicas)
	after := racks(pl.s, p.replicas)
	if after < before && !pl.request.IgnoreRacks {
		const format = "%s would be in %d racks, where it is in %d now (%s to %s)"
		return fault.New(fault.Refused, format, p.PartitionID, after, before, p.Replicas, p.replicas).
			WithHint("use a broker in the rack of the old broker, or give --disable-rack-aware")
	}
	return nil
}

// withSuccessors replaces each old broker with its own successor, and reports whether the result can be used.
func (pl *placer) withSuccessors(p *cluster.Partition, order cluster.NodeIDs) (cluster.NodeIDs, bool) {
	if len(pl.request.From) != len(pl.request.To) {
		return nil, false
	}
	list := slices.Clone(order)
	for at, id := range order {
		pair := slices.Index(pl.request.From, id)
		if pair < 0 {
			continue
		}
		successor := pl.request.To[pair]
		if order.Has(successor) || pl.byID[successor] == nil {
			return nil, false
		}
		list[at] = successor
	}
	return list, pl.request.IgnoreRacks || racks(pl.s, list) >= racks(pl.s, p.Replicas)
}

func (pl *placer) noBrokerLeft(p *cluster.Partition, old cluster.NodeID) error {
	const format = "%s has %d replicas, and there is no other broker to take its replica on broker %s"
	refused := fault.New(fault.Refused, format, p.PartitionID, len(p.Replicas), old)
	return refused.WithHint("%s", pl.moreBrokersHint(p))
}

// giveSuccessorsLeaders is for old brokers that were demoted before the plan was made, and so have no leaders
// to pass on. Each successor then leads its fair share: a third of its partitions that have three replicas.
func (pl *placer) giveSuccessorsLeaders(lists []cluster.NodeIDs) {
	leaders := map[cluster.NodeID]int{}
	for i := range pl.s.Partitions {
		leaders[pl.s.Partitions[i].Preferred()]++
	}
	for _, successor := range pl.request.To {
		share := 0.0
		// available holds, for each other broker, the indexes of the lists in which it could give way to the successor.
		available := map[cluster.NodeID][]int{}
		for i, list := range lists {
			if !list.Has(successor) {
				continue
			}
			share += 1 / float64(len(list))
			if leader := list[0]; !pl.request.To.Has(leader) {
				available[leader] = append(available[leader], i)
			}
		}
		// The half rounds the share to the nearest whole number.
		for float64(leaders[successor])+0.5 <= share {
			donors := pl.s.NodeIDs(func(n cluster.Node) bool { return len(available[n.ID]) > 0 })
			if len(donors) == 0 {
				break
			}
			donor := slices.MaxFunc(donors, func(a, b cluster.NodeID) int { return cmp.Compare(leaders[a], leaders[b]) })
			i := available[donor][0]
			available[donor] = available[donor][1:]
			lists[i] = putFirst(lists[i], successor)
			leaders[donor]--
			leaders[successor]++
		}
	}
}
