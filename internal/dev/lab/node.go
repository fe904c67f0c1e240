package lab

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A Node is a broker or controller, with the host that it runs on.
type Node struct {
	Role
	Host string // a loopback address

	cluster   *Cluster
	listeners []*listener // the first is the one that kafkaops uses
	ssh       *sshEndpoint
	process   *process
	client    *kgo.Client // seeded with this broker alone
	stopInit  context.CancelFunc
	// firstDirectoryID is the directory id with which a controller founds a dynamic quorum.
	firstDirectoryID string
	// unlisted keeps the node out of the config file of kafkaops.
	unlisted bool

	mu     sync.Mutex
	faults faults
}

// Nodes is a list of nodes.
type Nodes []*Node

// IDs returns the nodes' ids, in order.
func (nodes Nodes) IDs() []int32 {
	var ids []int32
	for _, n := range nodes {
		ids = append(ids, n.ID)
	}
	return ids
}

// readyLine is part of the line with which Kafka says that it serves, in either mode.
const readyLine = " started (kafka.server.Kafka"

func (c *Cluster) newNode(role Role) *Node {
	n := &Node{Role: role, Host: c.network.host(role.ID), cluster: c, firstDirectoryID: newKafkaUUID()}
	n.listeners = n.newListeners()
	n.ssh = &sshEndpoint{address: c.network.freeAddress(n.Host), hostKey: newSSHKey()}
	n.process = &process{name: n.String(), dir: n.Dir(), command: n.startCommand, readyLine: readyLine}
	return n
}

func (n *Node) provision(ctx context.Context) error {
	if err := writeFile(n.PropertiesFile(), n.properties().String()); err != nil {
		return err
	}
	if err := n.formatStorage(ctx); err != nil {
		return err
	}
	return n.openHost()
}

// openHost installs Kafka and its service, and opens the host's endpoints.
func (n *Node) openHost() (err error) {
	if err := n.writeHostFiles(); err != nil {
		return err
	}
	if n.Broker {
		n.client, err = kgo.NewClient(n.cluster.clientOptions(n)...)
		if err != nil {
			return err
		}
	}
	if err := n.startProxies(); err != nil {
		return err
	}
	n.ssh.serve, err = n.newSSHServer()
	if err != nil {
		return err
	}
	n.startInit()
	return n.ssh.open()
}

func (n *Node) close() {
	if n.stopInit != nil {
		n.stopInit()
	}
	n.ssh.close()
	n.process.close()
	n.stopProxies()
	if n.client != nil {
		n.client.Close()
	}
}

// startCommand goes through the install link, so that switching the link
// changes the release that starts next.
func (n *Node) startCommand() (*exec.Cmd, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.faults.needsRestart = n.faults.altersStart()

	// KAFKA_OPTS is split at spaces; a file of arguments lets paths have them.
	var options strings.Builder
	for _, flag := range n.cluster.jvmFlags(n.cluster.spec.JVMFlags) {
		options.WriteString(strconv.Quote(flag) + "\n")
	}
	if err := writeFile(n.path("jvm.options"), options.String()); err != nil {
		return nil, err
	}
	argv := []string{filepath.Join(n.InstallLink(), "bin", "kafka-server-start.sh"), n.PropertiesFile()}
	if delay := n.faults.startDelay; delay > 0 {
		argv = append([]string{"-c", fmt.Sprintf(`sleep %.3f; exec "$0" "$@"`, delay.Seconds())}, argv...)
	}
	cmd := n.cluster.group.command(context.Background(), "/bin/sh", argv...)
	cmd.Env = append(hostEnv(), "KAFKA_OPTS=@jvm.options")
	return cmd, nil
}

// Stop shuts Kafka down cleanly and waits for its exit.
func (n *Node) Stop(ctx context.Context) error { return n.process.end(ctx, syscall.SIGTERM) }

// Start starts Kafka unless it runs, and waits until it serves. Its replicas
// may still be catching up then; [Cluster.AwaitHealthy] waits for those.
func (n *Node) Start(ctx context.Context) error {
	if err := n.launch(ctx); err != nil {
		return err
	}
	return Await(ctx, n.String()+" to serve", func(context.Context) error { return n.checkServing() })
}

// Restart is Stop and then Start.
func (n *Node) Restart(ctx context.Context) error {
	if err := n.Stop(ctx); err != nil {
		return err
	}
	return n.Start(ctx)
}

func (n *Node) launch(ctx context.Context) error {
	if n.Running() {
		return nil
	}
	if zk := n.cluster.zooKeeper; zk != nil {
		if err := zk.awaitUnregistered(ctx, n.ID); err != nil {
			return err
		}
	}
	return n.process.start()
}

func (n *Node) checkServing() error {
	if err := n.process.checkAlive(); err != nil {
		return err
	}
	if n.process.latest().Serving.IsZero() {
		return fmt.Errorf("%s is still starting", n)
	}
	return nil
}

// Running reports whether the node's process exists.
func (n *Node) Running() bool { return n.process.latest().Alive() }

// Runs returns every process that the node has had, oldest first.
func (n *Node) Runs() []Run { return n.process.history() }

// Log returns the output of all those runs.
func (n *Node) Log() string { return n.process.log() }

// Address returns where clients reach a broker, or brokers a dedicated controller.
func (n *Node) Address() string { return n.listeners[0].advertised }

// SSHAddress returns where the host's SSH endpoint listens.
func (n *Node) SSHAddress() string { return n.ssh.address }

// Dir returns the host's folder, where its SSH sessions begin.
func (n *Node) Dir() string { return n.cluster.path(strconv.Itoa(int(n.ID))) }

// InstallLink returns the symbolic link to the release that the service starts.
func (n *Node) InstallLink() string { return n.path(installLinkName) }

// PropertiesFile returns the path of the node's server.properties.
func (n *Node) PropertiesFile() string { return n.path(propertiesFileName) }

// LogDirs returns a broker's log directories.
func (n *Node) LogDirs() []string {
	var dirs []string
	for i := 0; n.Broker && i < n.cluster.spec.LogDirs; i++ {
		dirs = append(dirs, n.path("data", "log-"+strconv.Itoa(i)))
	}
	return dirs
}

func (n *Node) String() string {
	if n.Broker {
		return fmt.Sprintf("broker %d", n.ID)
	}
	return fmt.Sprintf("controller %d", n.ID)
}

func (n *Node) path(elem ...string) string { return filepath.Join(n.Dir(), filepath.Join(elem...)) }
