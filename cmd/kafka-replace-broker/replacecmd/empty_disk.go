package replacecmd

import (
	"path"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/fault"
	"kafkaops/internal/reassign"
)

func emptyDiskCommand() cli.Command {
	o := newOptions()
	var operands []string
	return o.plannerCommand(cli.Command{
		Name:     "empty-disk",
		Summary:  "move every replica off one log directory of a broker",
		Synopsis: []string{"kafka-replace-broker empty-disk ID PATH [FLAGS]"},
		Description: `ID is the broker, and PATH is its log directory. The replicas go to the broker's other log directories.
kafka-health disks lists the log directories.`,
		Examples: []cli.Example{
			{Comment: "Empty /data/2 on broker 103 before you replace the disk", Line: "kafka-replace-broker empty-disk 103 /data/2"},
			{Comment: "Show what would move, and change nothing", Line: "kafka-replace-broker empty-disk 103 /data/2 --dry-run"},
		},
		UnusedFlags: []string{"disable-rack-aware"},
		Operands:    cli.Operands{Name: "ID PATH", Value: cli.Strings(&operands), Repeated: true},
	}, func() error {
		if len(operands) != 2 {
			return fault.New(fault.Usage, "give a broker's ID and the PATH of its log directory").
				WithHint("see the log directories with: %s", fault.Command{"kafka-health", "disks"})
		}
		id, err := app.ParseID(operands[0])
		if err != nil {
			return fault.Of(err).WithKind(fault.Usage)
		}
		o.Request.EmptyDisk = &reassign.BrokerLogDir{Broker: id, Path: path.Clean(operands[1])}
		return nil
	})
}
