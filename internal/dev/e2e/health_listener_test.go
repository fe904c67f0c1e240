package e2e

import (
	"net"
	"strings"

	"kafkaops/internal/properties"
)

func init() {
	zooKeeper.add(brokerWithoutOurListenerIsNotDown)
	combined.addSlow(brokerWithoutOurListenerIsNotDown)
}

func brokerWithoutOurListenerIsNotDown(s *scene) {
	s.create(orders)
	broker := s.node(101)
	free, err := net.Listen("tcp", net.JoinHostPort(broker.Host, "0"))
	s.must(err)
	extra := free.Addr().String()
	settings := properties.Parse(s.read(broker.PropertiesFile())).Values()
	for _, key := range []string{"listeners", "advertised.listeners"} {
		s.must(broker.SetProperty(key, settings[key]+",EXTRA://"+extra))
	}
	const protocols = "listener.security.protocol.map"
	s.must(broker.SetProperty(protocols, settings[protocols]+",EXTRA:PLAINTEXT"))
	s.must(broker.Stop(s.Context()))
	s.must(free.Close())
	s.must(broker.Start(s.Context()))
	s.must(s.cluster.AwaitHealthy(s.Context()))

	s.health("-o", "json", "--bootstrap-server", extra).wantFinding("listener-missing", 102).wantFinding("listener-missing", 103)
	for _, query := range [][]string{{}, {"brokers"}, {"audit"}} {
		if text := s.health(append(query, "--bootstrap-server", extra)...).wait().text(); strings.Contains(text, " down") {
			s.Errorf("kafka-health %s calls a broker down: %s", query, text)
		}
	}
	s.health("can-stop", "102", "--allow-degraded", "--bootstrap-server", extra).wantText("no: cannot stop 102")
}
