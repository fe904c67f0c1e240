package reassign

import (
	"fmt"
	"maps"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/words"
)

// Balance says how well a rebalance does its job.
type Balance struct {
	// LowerBound is the fewest bytes with which any plan could bring the bytes within the tolerance.
	LowerBound int64 `json:"lower_bound_bytes"`
	// Mended counts the replicas that move to a rack which their partition lacks.
	Mended int `json:"rack_moves"`
	// Notes say what is left out or stays uneven, and why.
	Notes []string `json:"notes,omitempty"`
	// Evened lists the brokers that are FarOut in bytes or in replicas, and are not after the plan.
	Evened cluster.NodeIDs `json:"-"`
}

func (b *Balance) notef(format string, args ...any) {
	b.Notes = append(b.Notes, fmt.Sprintf(format, args...))
}

func nameBrokers(ids cluster.NodeIDs) string {
	var names []string
	for _, id := range ids {
		names = append(names, id.String())
	}
	return words.Plural(len(ids), "broker") + " " + words.Some(names, problemsShown)
}

func (r *rebalancer) noteUnmovable() {
	var ids []cluster.PartitionID
	for i := range r.placements {
		if p := &r.placements[i]; !r.isMovable(p) {
			ids = append(ids, p.PartitionID)
		}
	}
	if len(ids) > 0 {
		r.balance.notef("a partition with a replica out of sync is left as it is: %s", namePartitions(ids))
	}
}

func (r *rebalancer) noteMaxBytes() {
	if r.hitMaxBytes {
		r.balance.notef("some moves are left out because of --max-bytes; a later run makes those that are no larger than that")
	}
}

// noteRackShares says so if the racks make some brokers fuller than others.
func (r *rebalancer) noteRackShares(shares map[string]share) {
	racks := slices.Sorted(maps.Keys(shares))
	if len(racks) < 2 {
		return
	}
	emptiest := racks[0]
	fullest := racks[0]
	for _, rack := range racks {
		if shares[rack].replicas < shares[emptiest].replicas {
			emptiest = rack
		}
		if shares[rack].replicas > shares[fullest].replicas {
			fullest = rack
		}
	}
	if shares[fullest].replicas > shares[emptiest].replicas*(1+r.Tolerance) {
		brokersIn := r.memberRacks()
		const format = "rack %s has %s and rack %s has %d, so their shares are %s and %s a broker; no plan that keeps racks apart can even that"
		r.balance.notef(format, fullest, words.Count(brokersIn[fullest], "broker"), emptiest, brokersIn[emptiest],
			words.Size(int64(shares[fullest].bytes)), words.Size(int64(shares[emptiest].bytes)))
	}
}

// noteUneven names the brokers or log directories that stay outside the tolerance, grouped by the reason.
func (r *rebalancer) noteUneven(balancers ...*balancer) {
	names := map[string][]string{}
	for _, b := range balancers {
		for _, h := range b.uneven() {
			reason := r.whyUneven(b, h)
			names[reason] = append(names[reason], h.name)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(names)) {
		r.balance.notef("outside the tolerance, %s: %s", reason, words.Some(names[reason], problemsShown))
	}
}

func (r *rebalancer) whyUneven(b *balancer, h *holder) string {
	largest := b.largestItem()
	anyLackedRoom := slices.ContainsFunc(b.holders, func(other *holder) bool { return r.lackedRoom[other] })
	switch {
	case r.hitMaxBytes:
		return "until a later run"
	case anyLackedRoom:
		return fmt.Sprintf("because a disk would be more than %.4g%% full (--max-disk-use)", 100*r.request.maxDiskUse(r.request.MaxDiskUse))
	case h.bytes.outside() == 0:
		return "in the number of replicas, because evening that would make the bytes uneven"
	case float64(largest.size) > h.bytes.slack:
		return fmt.Sprintf("because %s alone has %s", r.placements[largest.placement].PartitionID, words.Size(largest.size))
	default:
		return "because no replica that may move would help"
	}
}

// noteAbsentLeaders is there because the plan counts preferred leaders, and elects only for the partitions that it changes.
func (r *rebalancer) noteAbsentLeaders() {
	count := 0
	for i := range r.placements {
		if p := &r.placements[i]; slices.Equal(p.replicas, p.Replicas) && r.s.NeedsPreferredElection(p.Partition) {
			count++
		}
	}
	if count > 0 {
		r.balance.notef("the preferred leader does not lead %s outside the plan; to change that, run kafka-roll --elect-only", words.Count(count, "partition"))
	}
}
