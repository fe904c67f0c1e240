package e2e

import "kafkaops/internal/lab"

func init() { spareKRaft.addSlow(theLabOutlivesTheBrokerThatItAsks) }

// A KRaft broker names any of its peers as the controller, and franz-go remembers that one.
func theLabOutlivesTheBrokerThatItAsks(s *scene) {
	s.await("the proxied broker to be named as the controller", func() error {
		metadata, err := s.cluster.Admin().Metadata(s.Context())
		if err == nil && metadata.Controller != proxiedBroker {
			return errNotYet
		}
		return err
	})
	s.must(s.node(proxiedBroker).Kill())
	s.awaitGone(proxiedBroker)
	s.must(s.cluster.CreateTopic(s.Context(), lab.Topic{Name: "late", Assignment: [][]int32{{witnessBroker}}}))
}
