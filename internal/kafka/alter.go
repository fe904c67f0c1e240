package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkaops/internal/cluster"
)

const (
	aclAlterClusterConfigs = "AlterConfigs on the cluster"
	aclAlterTopicConfigs   = "AlterConfigs on all topics"
	topicsPerRequest       = 500
)

// TopicSettings reads the named settings of topics, or all their settings. A topic that does not exist is left out.
func (c *Client) TopicSettings(ctx context.Context, topics []string, keys ...string) (map[string]cluster.Settings, error) {
	all := map[string]cluster.Settings{}
	for chunk := range slices.Chunk(topics, topicsPerRequest) {
		req := kmsg.NewPtrDescribeConfigsRequest()
		for _, topic := range chunk {
			req.Resources = append(req.Resources, kmsg.DescribeConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic, ConfigNames: keys})
		}
		err := c.withAnyBroker(ctx, func(ctx context.Context, broker line) error {
			resp, err := req.RequestWith(ctx, broker)
			if err != nil {
				return err
			}
			for _, resource := range resp.Resources {
				switch settings, err := settingsOf(resource); {
				case err == nil:
					all[resource.ResourceName] = settings
				case !errors.Is(err, kerr.UnknownTopicOrPartition):
					return fmt.Errorf("topic %s: %w", resource.ResourceName, err)
				}
			}
			return nil
		})
		if err != nil {
			return nil, failure("read topic settings", aclDescribeTopicConfigs, err)
		}
	}
	return all, nil
}

// AlterTopics changes topics' settings. A topic that has been deleted is no error.
func (c *Client) AlterTopics(ctx context.Context, changes map[string]cluster.Changes) error {
	for chunk := range slices.Chunk(slices.Sorted(maps.Keys(changes)), topicsPerRequest) {
		var resources []kmsg.IncrementalAlterConfigsRequestResource
		for _, topic := range chunk {
			resources = append(resources, alteration(kmsg.ConfigResourceTypeTopic, topic, changes[topic]))
		}
		if err := c.withAnyBroker(ctx, func(ctx context.Context, broker line) error { return alter(ctx, broker, false, resources...) }); err != nil {
			return failure("change topic settings", aclAlterTopicConfigs, err)
		}
	}
	return nil
}

// AlterBroker changes one broker's dynamic settings. Only that broker takes the request.
func (c *Client) AlterBroker(ctx context.Context, id cluster.NodeID, changes cluster.Changes) error {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	to, err := c.lineTo(id)
	if err == nil {
		err = alter(ctx, to, false, alteration(kmsg.ConfigResourceTypeBroker, id.String(), changes))
	}
	return failure("change the settings of broker "+id.String(), aclAlterClusterConfigs, err)
}

// AlterCluster changes the dynamic settings that apply to every broker.
func (c *Client) AlterCluster(ctx context.Context, changes cluster.Changes) error {
	return failure("change the cluster's settings", aclAlterClusterConfigs, c.withAnyBroker(ctx, func(ctx context.Context, broker line) error {
		return alter(ctx, broker, false, alteration(kmsg.ConfigResourceTypeBroker, "", changes))
	}))
}

// MayAlter checks the login's right to change brokers' settings and those of these topics, and changes none.
func (c *Client) MayAlter(ctx context.Context, topics []string) error {
	try := func(doing, acl string, resources ...kmsg.IncrementalAlterConfigsRequestResource) error {
		if err := c.withAnyBroker(ctx, func(ctx context.Context, broker line) error { return alter(ctx, broker, true, resources...) }); denied(err) {
			return failure(doing, acl, err)
		}
		return nil
	}
	err := try("change brokers' settings", aclAlterClusterConfigs, alteration(kmsg.ConfigResourceTypeBroker, "", nil))
	for chunk := range slices.Chunk(topics, topicsPerRequest) {
		var resources []kmsg.IncrementalAlterConfigsRequestResource
		for _, topic := range chunk {
			resources = append(resources, alteration(kmsg.ConfigResourceTypeTopic, topic, nil))
		}
		if err == nil {
			err = try("change topic settings", aclAlterTopicConfigs, resources...)
		}
	}
	return err
}

func alteration(kind kmsg.ConfigResourceType, name string, changes cluster.Changes) kmsg.IncrementalAlterConfigsRequestResource {
	resource := kmsg.IncrementalAlterConfigsRequestResource{ResourceType: kind, ResourceName: name}
	for key, value := range changes {
		config := kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: key, Op: kmsg.IncrementalAlterConfigOpDelete}
		if value != cluster.Unset {
			config.Op, config.Value = kmsg.IncrementalAlterConfigOpSet, &value
		}
		resource.Configs = append(resource.Configs, config)
	}
	return resource
}

func alter(ctx context.Context, to line, validateOnly bool, resources ...kmsg.IncrementalAlterConfigsRequestResource) error {
	req := kmsg.NewPtrIncrementalAlterConfigsRequest()
	req.Resources, req.ValidateOnly = resources, validateOnly
	resp, err := req.RequestWith(ctx, to)
	if err != nil {
		return err
	}
	for _, resource := range resp.Resources {
		if err := codeError(resource.ErrorCode, resource.ErrorMessage); err != nil && !errors.Is(err, kerr.UnknownTopicOrPartition) {
			return fmt.Errorf("%s: %w", resource.ResourceName, err)
		}
	}
	return nil
}
