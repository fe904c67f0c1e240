// Package config turns the config file and client properties into the options of the packages that reach a cluster.
//
// Two types matter. A [Selection] is what the user named, and [Selection.Resolve] gives the [Cluster] that it means.
// The caller has already chosen between each flag and its environment variable. Package host layers the host settings.
package config

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host"
	"kafkaops/internal/kafka"
	"kafkaops/internal/words"
)

// Cluster is everything that is configured about one cluster.
type Cluster struct {
	// Name is empty for a cluster named only by its addresses.
	Name           string
	Kafka          kafka.Options
	ExcludeTopics  cluster.TopicFilter
	AcceptDowntime cluster.TopicFilter
	AdminHosts     []string
	Hosts          host.Inventory
	// CommandConfig is the path of the client properties, if there are any.
	CommandConfig string
	// StateDir is set if the Selection has NeedsState.
	StateDir string
	// Err is why ResolveAll could give no more than the name.
	Err error
}

// Expected lists the nodes that the file names. Such a node counts as down if the cluster does not have it.
func (c Cluster) Expected() cluster.NodeIDs { return slices.Sorted(maps.Keys(c.Hosts.Nodes)) }

// Selection is what flags and the environment say. Zero fields were not given.
type Selection struct {
	File          string
	Cluster       string
	Bootstrap     []string
	CommandConfig string
	ClusterID     string
	StateDir      string
	// NeedsState is set by commands that keep journals.
	NeedsState bool
	Folders    Folders
}

// Resolve returns the selected cluster. Addresses without a name select no cluster of the file, so that the
// credentials and stop commands of one cluster are never used on another cluster by default.
func (s Selection) Resolve() (Cluster, error) {
	byAddress := s.Cluster == "" && len(s.Bootstrap) > 0
	needsStateDirFromFile := s.NeedsState && s.StateDir == ""
	if byAddress && s.File == "" && !needsStateDirFromFile {
		// Nothing in the default file could matter, so the file does not have to be readable.
		return s.resolve(&file{}, "")
	}
	f, err := s.load()
	if err != nil {
		return Cluster{}, err
	}
	if byAddress {
		return s.resolve(f, "")
	}
	name := cmp.Or(s.Cluster, f.defaultName())
	if _, known := f.Clusters[name]; name != "" && !known {
		return Cluster{}, s.unknownCluster(f)
	}
	return s.resolve(f, name)
}

// ClusterNames lists the clusters of the file, and reads nothing else.
func (s Selection) ClusterNames() ([]string, error) {
	f, err := s.load()
	if err != nil {
		return nil, err
	}
	return f.names(), nil
}

// ResolveAll returns every cluster of the file, sorted by name. Each cluster keeps its own addresses and credentials.
// Each cluster also has its own error, so that one unreadable properties file does not hide the other clusters.
func (s Selection) ResolveAll() ([]Cluster, error) {
	f, err := s.load()
	if err != nil {
		return nil, err
	}
	if len(f.Clusters) == 0 {
		return nil, fault.New(fault.Usage, "no clusters are configured").
			WithHint("describe them in %s", s.fileToEdit(f))
	}
	s.Bootstrap = nil
	s.CommandConfig = ""
	var clusters []Cluster
	for _, name := range f.names() {
		resolved, err := s.resolve(f, name)
		if err != nil {
			resolved = Cluster{Name: name, Err: err}
		}
		clusters = append(clusters, resolved)
	}
	return clusters, nil
}

// resolve combines the selection with the named cluster of the file. If name is empty, only the selection counts.
func (s Selection) resolve(f *file, name string) (Cluster, error) {
	section := f.Clusters[name]
	options, err := s.kafkaOptions(f, name)
	if err != nil {
		return Cluster{Name: name}, err
	}
	resolved := Cluster{
		Name:           name,
		Kafka:          options,
		ExcludeTopics:  section.ExcludeTopics.filter,
		AcceptDowntime: section.AcceptDowntime.filter,
		AdminHosts:     section.AdminHosts,
		Hosts:          f.inventory(section),
		CommandConfig:  s.commandConfig(f, name),
	}
	if s.NeedsState {
		resolved.StateDir = cmp.Or(s.StateDir, f.localPath(section.StateDir), f.localPath(f.StateDir), s.Folders.State)
		if resolved.StateDir == "" {
			return Cluster{}, fault.New(fault.Usage, "there is no folder for journals, as HOME is not set").
				WithHint("name a folder with --state-dir")
		}
	}
	return resolved, nil
}

func (s Selection) commandConfig(f *file, name string) string {
	return cmp.Or(s.CommandConfig, f.localPath(f.Clusters[name].CommandConfig))
}

func (s Selection) kafkaOptions(f *file, name string) (kafka.Options, error) {
	section := f.Clusters[name]
	options := kafka.Options{Bootstrap: s.Bootstrap, ClusterID: cmp.Or(s.ClusterID, string(section.ClusterID))}
	if section.ClusterID != "" && options.ClusterID != string(section.ClusterID) {
		return kafka.Options{}, fault.New(fault.Refused, "cluster %q has the id %s in %s, but KAFKAOPS_CLUSTER_ID expects %s",
			name, section.ClusterID, f.path, s.ClusterID).
			WithHint("select the expected cluster, or unset KAFKAOPS_CLUSTER_ID")
	}
	if len(options.Bootstrap) == 0 {
		options.Bootstrap = section.BootstrapServers
	}
	if path := s.commandConfig(f, name); path != "" {
		if err := addProperties(&options, path); err != nil {
			return kafka.Options{}, err
		}
	}
	if len(options.Bootstrap) == 0 {
		return kafka.Options{}, s.noAddresses(f, name)
	}
	return options, nil
}

func (s Selection) noAddresses(f *file, name string) error {
	switch {
	case name != "":
		return fault.New(fault.Usage, "cluster %q in %s has no bootstrap_servers", name, f.path).
			WithHint(`add bootstrap_servers = ["HOST:PORT"] to its table`)
	case len(f.Clusters) > 0:
		return fault.New(fault.Usage, "no cluster is named, and %s has %s", f.path, words.And(f.names())).
			WithHint("choose a cluster with --cluster NAME, or set default_cluster in that file")
	default:
		return fault.New(fault.Usage, "no cluster is named").
			WithHint("give --bootstrap-server HOST:PORT, set KAFKAOPS_BOOTSTRAP_SERVER, or describe a cluster in %s",
				s.fileToEdit(f))
	}
}

func (s Selection) unknownCluster(f *file) error {
	if len(f.Clusters) == 0 {
		return fault.New(fault.Usage, "unknown cluster %q: no clusters are configured", s.Cluster).
			WithHint("describe it in %s, or name another file with --config-file", s.fileToEdit(f))
	}
	err := fault.New(fault.Usage, "unknown cluster %q: %s has %s", s.Cluster, f.path, words.And(f.names()))
	if nearest, plausible := words.Nearest(s.Cluster, f.names()); plausible {
		return err.WithHint("did you mean %q?", nearest)
	}
	return err.WithHint("choose one of them with --cluster")
}

func (s Selection) fileToEdit(f *file) string {
	if f.path == "" && len(s.Folders.Config) > 0 {
		return filepath.Join(s.Folders.Config[0], fileName)
	}
	return cmp.Or(f.path, "a config file")
}

func (f *file) names() []string { return slices.Sorted(maps.Keys(f.Clusters)) }

func (f *file) defaultName() string {
	if len(f.Clusters) == 1 {
		return f.names()[0]
	}
	return string(f.DefaultCluster)
}
