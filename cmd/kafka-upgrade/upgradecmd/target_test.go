package upgradecmd

import (
	"testing"

	"kafkaops/internal/op/upgrade/archive"
)

func TestTheBarOfAnArchiveCountsMegabytes(t *testing.T) {
	done, total, status := archiveBar("k.tgz", archive.Progress{Step: archive.Checking, Done: 12_500_000, Total: 120_000_000})
	if done != 12 || total != 120 || status != "MB, checking k.tgz" {
		t.Errorf("got %d/%d %s", done, total, status)
	}
	_, total, status = archiveBar("k.tgz", archive.Progress{Step: archive.Downloading, Done: 12_500_000})
	if total != 0 || status != "12MB, downloading k.tgz" {
		t.Errorf("without a size: got a total of %d and %q", total, status)
	}
}
