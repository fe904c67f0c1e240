package lab

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh/knownhosts"
)

// ConfigFile returns a kafkaops config file whose only cluster, "lab", is this one.
func (c *Cluster) ConfigFile() string { return c.path("config.toml") }

// SSHConfig returns an OpenSSH client config that reaches every host.
func (c *Cluster) SSHConfig() string { return c.path("ssh", "config") }

// SSHIdentity returns the private key that every host accepts.
func (c *Cluster) SSHIdentity() string { return c.path("ssh", "id_ed25519") }

// SSHUser returns the account that every host accepts.
func (c *Cluster) SSHUser() string { return c.login.user }

// KnownHosts returns the file of the hosts' keys.
func (c *Cluster) KnownHosts() string { return c.path("ssh", "known_hosts") }

// StateDir returns the folder that [Cluster.Env] gives to kafkaops's journals.
func (c *Cluster) StateDir() string { return c.path("state") }

// Env returns this process's environment, changed to point kafkaops at the
// cluster and at nothing else. On its PATH, service, sudo and their like only
// fail, so that a local executor cannot act on the real machine.
func (c *Cluster) Env() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "KAFKAOPS_") || name == "SSH_AUTH_SOCK" || name == "PATH"
	})
	return append(env,
		"KAFKAOPS_CONFIG_FILE="+c.ConfigFile(),
		"KAFKAOPS_STATE_DIR="+c.StateDir(),
		"PATH="+c.path("bin")+":"+os.Getenv("PATH"),
	)
}

func (c *Cluster) writeClientFiles() error {
	var known strings.Builder
	for _, n := range c.nodes {
		known.WriteString(knownhosts.Line([]string{n.SSHAddress()}, n.ssh.hostKey.PublicKey()) + "\n")
	}
	return errors.Join(
		c.login.key.write(c.SSHIdentity()),
		writeFile(c.KnownHosts(), known.String()),
		writeFile(c.SSHConfig(), c.sshConfig()),
		writeFile(c.ConfigFile(), c.kafkaopsConfig()),
		writeRefusingCommands(c.path("bin")),
	)
}

func (c *Cluster) sshConfig() string {
	var file strings.Builder
	for _, n := range c.nodes {
		names := fmt.Sprintf("node%d", n.ID)
		if !c.network.shared {
			names = n.Host + " " + names
		}
		fmt.Fprintf(&file, "Host %s\n  HostName %s\n  Port %s\n\n", names, n.Host, portOf(n.SSHAddress()))
	}
	fmt.Fprintf(&file, "Host *\n  User %s\n  IdentityFile %s\n  IdentitiesOnly yes\n  UserKnownHostsFile %s\n",
		c.login.user, quoteIfSpaced(c.SSHIdentity()), quoteIfSpaced(c.KnownHosts()))
	return file.String()
}

func quoteIfSpaced(path string) string {
	if strings.Contains(path, " ") {
		return `"` + path + `"`
	}
	return path
}

const kafkaopsConfigHead = `default_cluster = "lab"
state_dir = %q

[clusters.lab]
bootstrap_servers = ["%s"]

[clusters.lab.ssh]
config = %q

[clusters.lab.install]
link = %q
properties = %q
`

// Nodes on one address differ by their SSH ports and the names of their services.
const kafkaopsConfigSharedNode = `
[clusters.lab.nodes.%[1]d.ssh]
port = %[2]s

[clusters.lab.nodes.%[1]d.service]
stop = "service kafka-%[1]d stop"
start = "service kafka-%[1]d start"
status = "service kafka-%[1]d status"
logs = "journalctl -u kafka-%[1]d -n 50"
`

func (c *Cluster) kafkaopsConfig() string {
	var file strings.Builder
	fmt.Fprintf(&file, kafkaopsConfigHead, c.StateDir(), strings.ReplaceAll(c.Bootstrap(), ",", `", "`), c.SSHConfig(),
		c.path("{id}", installLinkName), c.path("{id}", propertiesFileName))
	for _, n := range c.nodes {
		// On a shared address, only the node's table leads to its SSH port.
		if n.unlisted && !c.network.shared {
			continue
		}
		fmt.Fprintf(&file, "\n[clusters.lab.nodes.%d]\nhost = %q\n", n.ID, n.Host)
		if c.network.shared {
			fmt.Fprintf(&file, kafkaopsConfigSharedNode, n.ID, portOf(n.SSHAddress()))
		}
	}
	return file.String()
}
