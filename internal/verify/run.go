// Package verify runs a load against a cluster and proves what became of every record. Run is the
// entry: it checks the cluster, prepares the topics, writes and reads, and returns a Result. Options
// describes the load. Package ledger matches the acks with the reads.
package verify

import (
	"context"
	"time"

	"github.com/gofrs/flock"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/kafka"
	"kafkaops/internal/op"
	"kafkaops/internal/verify/ledger"
)

// Session is what a load needs from the command that runs it.
type Session struct {
	Kafka  kafka.Options
	Events op.Sink
	// Changes is marked once a topic has been deleted, created or written to.
	Changes *op.Changes
	// ApproveDeletion is called before anything is changed, if topics that hold somebody else's records
	// would be deleted. An error ends the run.
	ApproveDeletion func(ctx context.Context, topics []string) error
	// Operation, if set, is called once records flow, and the load ends when Operation returns. If the
	// load has to end first, Operation's context is cancelled, and records are sent until it has returned.
	// Operation returns the steps that it took, as far as it knows them.
	Operation func(ctx context.Context, clusterID string) []op.Step
}

// Run runs a load. The end of ctx stops the sending, but not the checks that follow it.
// An error means that the load never began.
func Run(ctx context.Context, session Session, options Options) (*Result, error) {
	l := &load{Session: session, Options: options}
	defer l.close()
	plan, err := l.plan(ctx)
	if err != nil {
		return nil, err
	}
	if len(plan.Foreign) > 0 {
		if err := l.ApproveDeletion(ctx, plan.Foreign); err != nil {
			return nil, err
		}
	}
	if err := l.prepare(ctx, plan); err != nil {
		return nil, l.noUsageAfterChange(err)
	}
	result, err := l.run(ctx)
	return result, l.noUsageAfterChange(err)
}

// noUsageAfterChange turns a usage error into a refusal once a topic has been changed, because the
// exit status of a usage error promises that nothing was touched.
func (l *load) noUsageAfterChange(err error) error {
	if err != nil && l.Changes.Changed() && fault.Of(err).Kind == fault.Usage {
		return fault.Of(err).WithKind(fault.Refused)
	}
	return err
}

// DryRun makes the checks that Run begins with, and changes nothing.
func DryRun(ctx context.Context, session Session, options Options) (Plan, error) {
	l := &load{Session: session, Options: options}
	defer l.close()
	return l.plan(ctx)
}

// load is one run against one cluster. Its fields are grouped by the step that sets them.
type load struct {
	Session
	Options

	// Set by connect. The probe has a short timeout, and finds out which brokers answer.
	cluster     *kafka.Client
	probe       *kafka.Client
	adminClient *kgo.Client
	admin       *kadm.Client

	// Set by plan. topicViews is the latest metadata, which waitForTopics renews.
	topicViews     map[string]kafka.TopicView
	ledgerTopics   []string
	locks          []*flock.Flock
	activityAtPlan activity

	// Set by prepare.
	ledger        *ledger.Ledger
	partitions    map[cluster.PartitionID]*partition
	topicIDs      map[string]cluster.TopicID
	topicSettings *settingsHistory

	// Set by run.
	runID    ledger.RunID
	began    time.Time
	meter    *meter
	stalls   *stallList
	steps    []op.Step
	warnings sentWarnings
}

// close ends the load's connections and frees its locks.
func (l *load) close() {
	for _, client := range []*kafka.Client{l.cluster, l.probe} {
		if client != nil {
			client.Close()
		}
	}
	if l.admin != nil {
		l.admin.Close()
	}
	for _, lock := range l.locks {
		_ = lock.Close() // The end of the process frees the lock too.
	}
}
