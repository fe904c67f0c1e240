package verifycmd

import (
	"context"
	"maps"
	"slices"
	"time"

	"kafkaops/internal/app"
	"kafkaops/internal/config"
	"kafkaops/internal/fault"
	"kafkaops/internal/verify"
)

// configure checks the flags, selects the cluster and works out the client settings.
func (o *options) configure(ctx context.Context, inv *app.Invocation) (config.Cluster, error) {
	if o.oauthCallback || o.oauthAssertion {
		return config.Cluster{}, fault.New(fault.Usage, "KafkaTool's OAuth flags work only with its demo server, so they are not supported").
			WithHint("give the sasl.oauthbearer.* settings with --config or --command-config")
	}
	if o.ReportEvery < time.Millisecond {
		return config.Cluster{}, fault.New(fault.Usage, "--reporting-cycle must be at least a millisecond")
	}
	for _, property := range o.properties {
		if property.Key == "bootstrap.servers" || property.Key == "metadata.broker.list" {
			if err := inv.UseBootstrap(property.Key, property.Value); err != nil {
				return config.Cluster{}, err
			}
		}
	}
	selected, err := inv.Cluster(ctx)
	if err != nil {
		return selected, err
	}

	properties := o.propertiesOver(selected.Kafka.Properties)
	selected.Kafka.Properties = map[string]string{}
	for _, property := range properties {
		selected.Kafka.Properties[property.Key] = property.Value
	}
	// This check comes first. If a key of several lines has lost its backslashes, ParseSettings would
	// take each line for an unknown setting, and print it.
	if err := selected.Kafka.Check(); err != nil {
		return selected, err
	}
	o.Settings, err = verify.ParseSettings(properties)
	if err != nil {
		return selected, err
	}
	if o.reportFile != "" {
		return selected, verify.CheckWritable(o.reportFile)
	}
	return selected, nil
}

// propertiesOver lists the cluster's own properties, and then those of --config, which override them.
func (o *options) propertiesOver(ofCluster map[string]string) []verify.Property {
	var properties []verify.Property
	for _, key := range slices.Sorted(maps.Keys(ofCluster)) {
		properties = append(properties, verify.Property{Key: key, Value: ofCluster[key]})
	}
	return append(properties, o.properties...)
}

// notices names each setting and flag that is not honoured.
func (o *options) notices(inv *app.Invocation) []string {
	notices := slices.Clone(o.Settings.Notices)
	if !o.sequenceValidation {
		notices = append(notices, "--enable-sequence-validation=false is not honoured: the verdict needs the check of the sequence")
	}
	if inv.IsSet("statistics-path") {
		notices = append(notices, "--statistics-path is not honoured: only librdkafka has those statistics; use -o json or --report instead")
	}
	return notices
}
