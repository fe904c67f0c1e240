package kafka

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkaops/internal/cluster"
	"kafkaops/internal/release"
)

// Features asks a KRaft node for the highest levels that its binary supports, and for those that
// it has seen finalised. A dedicated controller answers only if its listener is open to this client.
func (c *Client) Features(ctx context.Context, node cluster.Node) (supported, finalized release.Levels, err error) {
	to, limit := c.lines.to(node.QuorumAddress), presenceTimeout
	if node.Broker {
		if to, err = c.lineTo(node.ID); err != nil {
			return nil, nil, err
		}
		limit = c.timeout
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if to.address == "" {
		return nil, nil, fmt.Errorf("the address of %s is not known", node)
	}
	resp, err := apiVersions(ctx, to)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot ask %s for its features: %w", node, err)
	}
	supported, finalized = release.Levels{}, release.Levels{}
	for _, feature := range resp.SupportedFeatures {
		supported[release.Feature(feature.Name)] = int(feature.MaxVersion)
	}
	for _, feature := range resp.FinalizedFeatures {
		finalized[release.Feature(feature.Name)] = int(feature.MaxVersionLevel)
	}
	return supported, finalized, nil
}

// RaiseFeatures finalises higher levels, or with validateOnly, asks whether the controller would.
func (c *Client) RaiseFeatures(ctx context.Context, levels release.Levels, validateOnly bool) error {
	const upgrade = 1
	req := kmsg.NewPtrUpdateFeaturesRequest()
	req.TimeoutMillis, req.ValidateOnly = int32(c.timeout.Milliseconds()), validateOnly
	for feature, level := range levels {
		req.FeatureUpdates = append(req.FeatureUpdates, kmsg.UpdateFeaturesRequestFeatureUpdate{Feature: string(feature), MaxVersionLevel: int16(level), UpgradeType: upgrade})
	}
	return failure("finalise the features", aclAlterCluster, c.withController(ctx, func(ctx context.Context, controller line) error {
		// Version 0 has no room for the flag, and would make the change.
		versions, err := apiVersions(ctx, controller)
		if err != nil {
			return err
		}
		for _, key := range versions.ApiKeys {
			if key.ApiKey == req.Key() && key.MaxVersion == 0 {
				return fmt.Errorf("this release is too old to do that online")
			}
		}
		resp, err := req.RequestWith(ctx, controller)
		if err != nil {
			return err
		}
		for _, result := range resp.Results {
			if err := codeError(result.ErrorCode, result.ErrorMessage); err != nil {
				return err
			}
		}
		return codeError(resp.ErrorCode, resp.ErrorMessage)
	}))
}
