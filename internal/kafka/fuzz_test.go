package kafka

import (
	"strings"
	"testing"
)

func FuzzVoters(f *testing.F) {
	f.Add("1@c1:9093, 2@[::1]:9093,,x@y,3", "2000")
	f.Fuzz(func(t *testing.T, voters, timeout string) {
		addresses := parseQuorumSettings(voters+",901@last:9093", timeout).addresses
		if addresses[901] != "last:9093" || len(addresses) > strings.Count(voters, ",")+2 {
			t.Errorf("got %v", addresses)
		}
	})
}
