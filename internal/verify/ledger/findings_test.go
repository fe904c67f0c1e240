package ledger

import (
	"strings"
	"testing"
)

func TestWithoutAFinalReadTheFateOfIndeterminateRecordsIsNotKnown(t *testing.T) {
	unread := Report{Behind: [2]int{Final: 1}}
	if text := unread.DescribeResolved(); !strings.Contains(text, "not known") {
		t.Errorf("without a final read: %s", text)
	}
	read := Report{Resolved: 7}
	if text := read.DescribeResolved(); !strings.Contains(text, "7 had been written") {
		t.Errorf("after a final read: %s", text)
	}
}
