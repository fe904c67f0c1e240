package e2e

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkaops/internal/lab"
)

// A scene is one scenario's test and its cluster.
type scene struct {
	*testing.T
	cluster *lab.Cluster
	began   time.Time
	// env is added to the environment of later commands.
	env []string
}

type partitionState = kmsg.MetadataResponseTopicPartition

func (s *scene) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *scene) node(id int32) *lab.Node { return s.cluster.Node(id) }

func arg(id int32) string { return strconv.Itoa(int(id)) }

func minISR(count int) map[string]string {
	return map[string]string{"min.insync.replicas": strconv.Itoa(count)}
}

// orders is a topic that can spare any one broker.
var orders = lab.Topic{Name: "orders", Partitions: 6, Configs: minISR(2)}

func (s *scene) create(topics ...lab.Topic) {
	s.Helper()
	s.must(s.cluster.CreateTopic(s.Context(), topics...))
	s.must(s.cluster.AwaitWhole(s.Context()))
}

// await polls until the condition returns nil.
func (s *scene) await(what string, condition func() error) {
	s.Helper()
	s.must(lab.Await(s.Context(), what, func(context.Context) error { return condition() }))
}

// awaitGone waits until the cluster has drawn every conclusion from a broker's death.
func (s *scene) awaitGone(id int32) {
	s.Helper()
	s.must(s.cluster.AwaitDropped(s.Context(), id))
	s.must(s.cluster.AwaitPartitions(s.Context(), "the ISRs to shrink", func(_ string, p partitionState) bool {
		// Without ELR, an ISR keeps its last member.
		return p.Leader != id && (p.Leader < 0 || !slices.Contains(p.ISR, id))
	}))
}

// awaitServing waits until the node has had another process in this scenario, and it serves.
func (s *scene) awaitServing(id int32) {
	s.Helper()
	s.await(s.node(id).String()+" to serve again", func() error {
		runs := s.node(id).Runs()
		if last := runs[len(runs)-1]; last.Started.Before(s.began) || last.Serving.IsZero() {
			return errNotYet
		}
		return nil
	})
}

func (s *scene) activeController() int32 {
	s.Helper()
	active, err := s.cluster.ActiveController(s.Context())
	s.must(err)
	return active.ID
}

func (s *scene) followerControllers() []int32 {
	s.Helper()
	active := s.activeController()
	return slices.DeleteFunc(s.cluster.Controllers().IDs(), func(id int32) bool { return id == active })
}

// wantOutages checks which nodes' processes have ended in this scenario, in order.
func (s *scene) wantOutages(ids ...int32) {
	s.Helper()
	if got := s.cluster.History(s.began).StopOrder(); !slices.Equal(got, ids) {
		s.Errorf("the nodes that went down are %v, want %v", got, ids)
	}
}

// wantStarts checks that these nodes were started once each in this scenario, and no others.
func (s *scene) wantStarts(ids ...int32) {
	s.Helper()
	want := map[int32]int{}
	for _, id := range ids {
		want[id]++
	}
	if got := s.cluster.History(s.began).Starts; !maps.Equal(got, want) {
		s.Errorf("the starts per node are %v, want %v", got, want)
	}
}

// wantRestarts is wantOutages and wantStarts. With no ids, it says that no node was touched.
func (s *scene) wantRestarts(ids ...int32) {
	s.Helper()
	s.wantOutages(ids...)
	s.wantStarts(ids...)
}

// A latch holds a shell command back until the scenario opens it, so that
// a fault can be placed between two steps of an operation without a race.
type latch struct {
	s    *scene
	file string
}

func (s *scene) newLatch() latch {
	l := latch{s, filepath.Join(s.TempDir(), "closed")}
	s.must(os.WriteFile(l.file, nil, 0o600))
	return l
}

// wait is the shell command. It also ends with the scenario, whose folder is then removed.
func (l latch) wait() string {
	return "while [ -e " + shellescape.Quote(l.file) + " ]; do sleep 0.05; done"
}

func (l latch) open() { l.s.must(os.Remove(l.file)) }
