package cli

import (
	"path/filepath"
	"slices"
	"strings"

	"kafkaops/internal/config"
	"kafkaops/internal/fault"
)

// UseBootstrap names the cluster by its addresses, as --bootstrap-server does. Call it before [Invocation.Cluster].
func (inv *Invocation) UseBootstrap(source, list string) error {
	addresses, err := config.ParseAddresses(list)
	if err != nil {
		return fault.New(fault.Usage, "%s: %w", source, err)
	}
	if inv.IsSet(flagBootstrap) && !slices.Equal(addresses, inv.selection.Bootstrap) {
		return fault.New(fault.Usage, "--bootstrap-server and %s name different brokers", source).WithHint("give only one of them")
	}
	if inv.selection.Bootstrap = addresses; !inv.IsSet(flagCluster) {
		inv.selection.Cluster = ""
	}
	return nil
}

// ClusterEnvironment returns the variables that aim a child at the selected cluster, and make the
// suite's commands refuse any other. An empty value overrides what the child would inherit.
func (inv *Invocation) ClusterEnvironment(selected config.Cluster, clusterID string) []string {
	bootstrap := inv.selection.Bootstrap
	if selected.Name == "" {
		bootstrap = selected.Kafka.Bootstrap
	}
	absolute := func(path string) string {
		if full, err := filepath.Abs(path); err == nil && path != "" {
			return full
		}
		return path
	}
	return []string{
		"KAFKAOPS_BOOTSTRAP_SERVER=" + strings.Join(bootstrap, ","),
		"KAFKAOPS_CLUSTER=" + selected.Name,
		"KAFKAOPS_CLUSTER_ID=" + clusterID,
		envConfigFile + "=" + absolute(inv.selection.File),
		"KAFKAOPS_COMMAND_CONFIG=" + absolute(inv.selection.CommandConfig),
	}
}
