package kafka

import (
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkaops/internal/fault"
)

const clientName = "kafkaops"

// Options says which cluster to reach and how.
type Options struct {
	Bootstrap []string
	// ClusterID, when set, makes any other cluster an error.
	ClusterID string
	// Properties are a Java or librdkafka client's settings.
	Properties map[string]string
	// PropertiesDir is the folder that relative paths in Properties start from.
	PropertiesDir string
}

// connection returns what every client needs to connect, apart from addresses.
func (o Options) connection() ([]kgo.Opt, error) {
	if protocol := o.Properties["security.protocol"]; protocol != "" && !strings.EqualFold(protocol, "PLAINTEXT") {
		return nil, fault.New(fault.Usage, "security.protocol=%s is not supported", protocol).WithHint("use a PLAINTEXT listener")
	}
	return []kgo.Opt{kgo.ClientID(clientName), kgo.DisableClientMetrics()}, nil
}

// NewDataClient returns a full franz-go client, for producing and consuming.
func (o Options) NewDataClient(extra ...kgo.Opt) (*kgo.Client, error) {
	connection, err := o.connection()
	if err != nil {
		return nil, err
	}
	return kgo.NewClient(append(append(connection, kgo.SeedBrokers(o.Bootstrap...)), extra...)...)
}
