package quorum

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/gate"
	"kafkaops/internal/host/install"
	"kafkaops/internal/op"
	"kafkaops/internal/op/configure"
	"kafkaops/internal/op/provision"
	"kafkaops/internal/properties"
	"kafkaops/internal/properties/serverconfig"
)

// joinsQuorumFlag formats a controller that joins a quorum. With any other flag, it would found a quorum of its own.
const joinsQuorumFlag = "--no-initial-controllers"

// template is a live voter's installation, which a new controller is taken to share.
type template struct {
	provision.Layout
	file *properties.File
}

// planSetUp is for a new controller that does not follow the quorum yet.
func (o *operation) planSetUp(ctx context.Context, s *cluster.Snapshot) error {
	if node, _ := s.Node(o.To.ID); isBroker(s, node) {
		return fault.New(fault.Refused, "%s does not follow the quorum, and only a dedicated controller can be set up", node).
			WithHint("if its disk is new, format it with %s; then start it: %s; then run this again: %s",
				"kafka-storage format "+joinsQuorumFlag, cluster.StartCommand(o.Hosts.RefOf(node)), o.command(o.Request))
	}
	plan, err := o.inspectNewController(ctx, s)
	if err == nil {
		o.setUp = &plan
		return nil
	}
	// A controller that has fetched lately may just be catching up, which needs nothing from its host.
	if _, hasFetched := gate.RecordsBehind(s, o.To.ID); hasFetched && !s.Voters().Has(o.To.ID) && ctx.Err() == nil {
		o.session.Events.Emit(op.Warnf("controller %s cannot be checked on its host, so this run does not set it up, and only waits for it: %v", o.To.ID, err))
		return nil
	}
	return err
}

func (o *operation) inspectNewController(ctx context.Context, s *cluster.Snapshot) (provision.Plan, error) {
	like, err := o.findTemplate(ctx, s)
	if err != nil {
		return provision.Plan{}, err
	}
	controller, err := o.provisioner.Inspect(ctx, *o.To, like.Layout)
	if err != nil {
		return provision.Plan{}, err
	}
	planned, err := o.planFile(s, controller, like)
	if err != nil {
		return provision.Plan{}, err
	}
	if port := serverconfig.Values(planned.Values()).QuorumPort(); port != portText(*o.To) {
		return provision.Plan{}, fault.New(fault.Usage, "%s on %s does not put the listener %s on port %d",
			controller.File, controller.Where(), o.listener, o.To.Port).
			WithHint("give --to the address that the file has, or correct the file")
	}
	return controller.Plan(ctx, planned, joinsQuorumFlag)
}

// planFile leaves a complete file as it is, provided that the file leads to the quorum. A file without
// process.roles is completed from the template, and keeps its own values.
func (o *operation) planFile(s *cluster.Snapshot, c *provision.Controller, like template) (*properties.File, error) {
	if c.Process != nil {
		return c.Current, nil
	}
	values := c.Values()
	// A controller needs these addresses only until it votes. Any address but a live voter's would slow its start.
	addresses := o.addressesOf(s, s.Voters().Without(gate.DownVoters(s)...))
	if values.IsKRaft() {
		if sharesAddress(values.QuorumAddresses(), addresses) {
			addresses = values.QuorumAddresses()
		}
		return values.WithQuorumAddresses(addresses).WriteInto(c.Current), nil
	}
	model := serverconfig.Values(like.file.Values())
	if !model.IsDedicatedController() {
		return nil, fault.New(fault.Refused, "%s needs a properties file, and no live voter is a dedicated controller whose file could be copied", c).
			WithHint("write %s on %s, with process.roles=controller", c.File, c.Where())
	}
	completed := model.ForNewController(c.ControllerRef, path.Dir(like.File), path.Dir(c.File))
	maps.Copy(completed, values)
	base := c.Current
	if base.String() == "" {
		base = like.file // The copy keeps the voter's comments and order.
	}
	return completed.WithQuorumAddresses(addresses).WriteInto(base), nil
}

// findTemplate reads the first live voter whose host answers. It tries dedicated controllers first.
func (o *operation) findTemplate(ctx context.Context, s *cluster.Snapshot) (template, error) {
	dedicated := s.NodeIDs(func(n cluster.Node) bool { return n.Voter && n.Following && !n.Broker })
	combined := s.NodeIDs(func(n cluster.Node) bool { return n.Voter && n.Following && n.Broker })
	var firstErr error
	for _, id := range slices.Concat(dedicated, combined) {
		voter, _ := s.Node(id)
		like, err := o.readTemplate(ctx, voter)
		if err == nil {
			return like, nil
		}
		firstErr = cmp.Or(firstErr, fmt.Errorf("cannot see how %s is installed: %w", voter, err))
	}
	return template{}, firstErr
}

func (o *operation) readTemplate(ctx context.Context, voter cluster.Node) (template, error) {
	site, err := o.Hosts.Resolve(voter.ID, voter.Host, !voter.Broker)
	if err != nil {
		return template{}, err
	}
	machine := install.Host{Runner: o.session.Hosts, Target: site.Target}
	located, err := configure.Locate(ctx, configure.Location{
		Host:       machine,
		HostName:   site.Target.Label(),
		Identity:   install.IdentityOf(o.session.ClusterID, voter),
		Configured: site.Install.Properties,
	})
	if err != nil {
		return template{}, fault.Of(err).ThenHint("see whether it still runs with: %s", healthCommand)
	}
	file, err := located.Read(ctx)
	if err != nil {
		return template{}, err
	}
	// The properties file often belongs to root, but the metadata directory belongs to the user that runs Kafka.
	metadataDir, err := machine.Stat(ctx, serverconfig.Values(file.Values()).MetadataDir())
	layout := provision.Layout{File: located.Path, InstallDir: site.Install.Link, Owner: metadataDir.Owner}
	if located.Process != nil {
		layout.InstallDir = cmp.Or(layout.InstallDir, located.Process.InstallDir())
	}
	return template{layout, file}, err
}

// startNewController returns once the new controller keeps up with the leader.
func (o *operation) startNewController(ctx context.Context) error {
	controller := o.setUp.Controller
	if err := o.provisioner.Prepare(ctx, *o.setUp); err != nil {
		return err
	}
	if err := o.provisioner.Start(ctx, controller); err != nil {
		return err
	}
	var smallestLag await.LowWater
	return o.provisioner.WaitUntil(ctx, controller, controller.String()+" to catch up", o.StallLimit, func() (await.Outcome, string) {
		s, err := o.session.Client.Observe(ctx, cluster.Query{})
		if err != nil {
			return await.Stuck, err.Error()
		}
		if o.newControllerFollows(s) {
			return await.Reached, ""
		}
		return judgeLag(s, controller.ID, &smallestLag), gate.NewVoterRisks(s, controller.ID).String()
	})
}

// judgeLag counts it as progress when a controller is nearer to the leader than ever before.
func judgeLag(s *cluster.Snapshot, id cluster.NodeID, smallest *await.LowWater) await.Outcome {
	records, isListed := gate.RecordsBehind(s, id)
	if !isListed {
		return await.Stuck
	}
	return smallest.Judge(records)
}
