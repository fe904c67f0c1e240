package reassign_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"

	"kafkaops/internal/fault"
	"kafkaops/internal/reassign"
)

func FuzzPlan(f *testing.F) {
	f.Add([]byte(`{"version":1,"kafkaops":{"version":1,"cluster_id":"c","from":[3],"to":[4]},"partitions":[{"topic":"t","partition":0,"replicas":[1,2],"log_dirs":["any","/d"],"topic_id":"AQAAAAAAAAAAAAAAAAAAAA"}]}`))
	f.Add([]byte("// mine\n{\"partitions\":[\n{\"topic\":\"t\",\"partition\":1,\"replicas\":[0,],},]}"))
	f.Add([]byte("Current partition replica assignment\n{}\nProposed partition reassignment configuration\n{\"partitions\":[]}"))
	f.Fuzz(func(t *testing.T, text []byte) {
		file, err := reassign.Parse("plan", text)
		if err != nil {
			if fault.Of(err).Kind != fault.Usage {
				t.Errorf("%v is not a usage error", err)
			}
			return
		}
		if len(file.Index()) != len(file.Assignments) {
			t.Errorf("a partition is there twice: %+v", file.Assignments)
		}
		for _, a := range file.Assignments {
			if distinct := slices.Compact(slices.Sorted(slices.Values(a.Replicas))); len(distinct) == 0 || len(distinct) != len(a.Replicas) || distinct[0] < 0 {
				t.Errorf("%s has the replicas %s", a.PartitionID, a.Replicas)
			}
		}
		written := file.Format()
		if again, err := reassign.Parse("plan", written); err != nil || !json.Valid(written) || !bytes.Equal(again.Format(), written) {
			t.Errorf("%s does not read back: %v", written, err)
		}
	})
}

func FuzzTopicsFile(f *testing.F) {
	f.Add([]byte(`{"version":1,"topics":[{"topic":"a"},{"topic":"b"}]}`))
	f.Add([]byte(`{"topics":[{"topic":"a"}, /* later */ null,]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		// An empty list would stand for every topic.
		topics, err := reassign.ParseTopics("topics", text)
		if err == nil && (len(topics) == 0 || slices.Contains(topics, "")) || err != nil && fault.Of(err).Kind != fault.Usage {
			t.Errorf("got %q, %v", topics, err)
		}
	})
}
