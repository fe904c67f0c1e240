package reassign_test

import (
	"reflect"
	"slices"
	"testing"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/reassign"
)

func TestARepeatedKeyIsNamedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		`{"partitions":[{"topic":"t","partition":0,"replicas":[1],` + "\n" + `"replicas":[2]}]}`: `plan:2: the key "replicas" is given twice`,

		`{"partitions":[],"partitions":[]}`:                                   `the key "partitions"`,
		`{"partitions":[{"topic":"t","Topic":"u"}]}`:                          `the key "Topic"`,
		`{"partitions":[{"topic":"t","t\u006fpic":"u"}]}`:                     `the key "topic"`,
		`{"kafkaops":{"from":[1],"from":[2]},"partitions":[]}`:                `the key "from"`,
		`{"kafkaops":{"empty_disk":{"broker":1,"broker":2}},"partitions":[]}`: `the key "broker"`,
	} {
		_, err := reassign.Parse("plan", []byte(text))
		wantFault(t, err, fault.Usage, want)
	}
	_, err := reassign.ParseTopics("topics", []byte(`{"topics":[{"topic":"a","topic":"b"}]}`))
	wantFault(t, err, fault.Usage, `topics:1: the key "topic"`)
}

func TestAnEntryMayBeWrittenInAnyWayThatJSONAllows(t *testing.T) {
	const text = "\r\n{ \"partitions\" : [\n" + `{ "note": {"topic": ["]}", -1.5e3, true]}, "replicas" : [ 2 , 1 ],
		"log_dirs": null, "topic_id": null, "partition": 7, "topic": "\u0061" } ] }`
	file, err := reassign.Parse("plan", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	want := []reassign.Assignment{{PartitionID: cluster.PartitionID{Topic: "a", Index: 7}, Replicas: ids{2, 1}, Line: 3}}
	if !reflect.DeepEqual(file.Assignments, want) {
		t.Errorf("got %+v", file.Assignments)
	}
}

func TestTheOrderOfAFileDoesNotMatter(t *testing.T) {
	s := newCluster(5, slices.Repeat([]ids{{101, 102, 103}, {101, 102, 105}}, 20)...)
	plan, _ := mustMake(t, s, reassign.Request{From: ids{103}, To: ids{104}})
	want := reassign.Summarize(s, reassign.Usage{}, plan.Move)
	for _, file := range plan.Files() {
		slices.Reverse(file.Assignments)
	}
	if got := reassign.Summarize(s, reassign.Usage{}, plan.Move); !reflect.DeepEqual(got, want) || got.Partitions != 20 {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if err := (reassign.Checker{Snapshot: s}).Forward(plan).Err(); err != nil {
		t.Error(err)
	}
	plan.Move.Assignments = append(plan.Move.Assignments, plan.Move.Assignments[5])
	_, err := reassign.Parse("plan", plan.Move.Format())
	wantFault(t, err, fault.Usage, "plan:24: t-28: it is listed twice, first on line 9")
}
