package upgradecmd

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"

	"kafkaops/internal/app"
	"kafkaops/internal/fault"
	"kafkaops/internal/op/upgrade"
	"kafkaops/internal/op/upgrade/archive"
)

// openTarget returns the release that the flags name, and checks its archive. The caller calls removeDownload when it is done.
func (o *options) openTarget(ctx context.Context, inv *app.Invocation) (target upgrade.Target, removeDownload func(), err error) {
	if o.archive == "" && o.sha512 != "" {
		return upgrade.Target{}, nil, fault.New(fault.Usage, "--sha512 needs --archive")
	}
	if o.archive == "" {
		return upgrade.Target{Version: o.to, Command: o.swapCommand}, func() {}, nil
	}
	sum, err := o.expectedSum(inv)
	if err != nil {
		return upgrade.Target{}, nil, err
	}
	name := archive.Name(o.archive)
	inv.Log.Bar(0, 0, "opening "+name)
	defer inv.Log.HideBar()
	checked, removeDownload, err := archive.Open(ctx, o.archive, sum, func(progress archive.Progress) {
		inv.Log.Bar(archiveBar(name, progress))
	})
	if err != nil {
		return upgrade.Target{}, nil, err
	}
	if !o.to.IsZero() && o.to != checked.Version {
		removeDownload()
		return upgrade.Target{}, nil, fault.New(fault.Usage, "the archive's jars are those of %s, not %s", checked.Version, o.to).
			WithHint("correct --to or --archive; with --archive, you can leave out --to")
	}
	return upgrade.Target{Version: checked.Version, Archive: checked}, removeDownload, nil
}

// archiveBar returns the arguments of a bar that counts megabytes. The bar prints its status right after the two counts.
func archiveBar(name string, progress archive.Progress) (done, total int, status string) {
	done = int(progress.Done / humanize.MByte)
	total = int(progress.Total / humanize.MByte)
	if total == 0 {
		return 0, 0, fmt.Sprintf("%dMB, %s %s", done, progress.Step, name)
	}
	return done, total, fmt.Sprintf("MB, %s %s", progress.Step, name)
}

// expectedSum returns "" if no checksum was given.
func (o *options) expectedSum(inv *app.Invocation) (string, error) {
	if o.sha512 != "" {
		return archive.ReadSum(o.sha512)
	}
	if archive.IsURL(o.archive) {
		inv.Log.Warnf("without --sha512, the checksum of the download is not checked")
	}
	return "", nil
}
