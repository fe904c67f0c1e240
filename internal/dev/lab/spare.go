package lab

import (
	"errors"
	"fmt"
	"os"
)

// AddControllerHost adds a host that has Kafka and its service installed, but no properties file and no storage.
// It also adds the host to the config file. From then on the cluster cannot be healed or reset.
func (c *Cluster) AddControllerHost(id int32) (*Node, error) {
	return c.addHost(c.newNode(Role{ID: id, Controller: true}))
}

// AddUnlistedControllerHost is AddControllerHost for a host that the config file does not list, as an operator's would not yet.
func (c *Cluster) AddUnlistedControllerHost(id int32) (*Node, error) {
	n := c.newNode(Role{ID: id, Controller: true})
	n.unlisted = true
	return c.addHost(n)
}

func (c *Cluster) addHost(n *Node) (*Node, error) {
	c.nodes = append(c.nodes, n)
	if err := errors.Join(c.network.err, c.writeClientFiles(), os.MkdirAll(n.path("data"), 0o755)); err != nil {
		return nil, err
	}
	return n, n.openHost()
}

// Voter returns ID@HOST:PORT, as controller.quorum.voters names a controller.
func (n *Node) Voter() string {
	return fmt.Sprintf("%d@%s", n.ID, n.listener(controllerListener).advertised)
}
