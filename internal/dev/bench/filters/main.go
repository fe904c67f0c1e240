// Command filters is the least that a franz-go program must do to apply kafka-topics' four filters: it reads the
// metadata and the topics' min.insync.replicas from one broker. The benchmarks print its time as the floor for kafka-health.
package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func main() {
	if err := list(context.Background(), strings.Split(os.Args[1], ",")[0]); err != nil {
		fmt.Fprintln(os.Stderr, "filters:", err)
		os.Exit(1)
	}
}

func list(ctx context.Context, address string) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.DisableClientMetrics())
	if err != nil {
		return err
	}
	defer client.Close()
	broker := client.SeedBrokers()[0]
	metadata, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, broker)
	if err != nil {
		return err
	}
	minISRs, err := readMinISRs(ctx, broker, metadata.Topics)
	if err != nil {
		return err
	}
	for _, topic := range metadata.Topics {
		for _, p := range topic.Partitions {
			if p.Leader < 0 || len(p.ISR) < len(p.Replicas) || len(p.ISR) <= minISRs[*topic.Topic] {
				fmt.Println(*topic.Topic, p.Partition)
			}
		}
	}
	return nil
}

func readMinISRs(ctx context.Context, broker *kgo.Broker, topics []kmsg.MetadataResponseTopic) (map[string]int, error) {
	req := kmsg.NewPtrDescribeConfigsRequest()
	for _, topic := range topics {
		req.Resources = append(req.Resources, kmsg.DescribeConfigsRequestResource{
			ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: *topic.Topic, ConfigNames: []string{"min.insync.replicas"},
		})
	}
	resp, err := req.RequestWith(ctx, broker)
	if err != nil {
		return nil, err
	}
	minISRs := map[string]int{}
	for _, resource := range resp.Resources {
		for _, config := range resource.Configs {
			minISRs[resource.ResourceName], _ = strconv.Atoi(*config.Value)
		}
	}
	return minISRs, nil
}
