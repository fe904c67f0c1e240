package kafka

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
)

// The ACLs that requests need, in the words of kafka-acls.
const (
	aclDescribeCluster        = "Describe on the cluster"
	aclDescribeClusterConfigs = "DescribeConfigs on the cluster"
	aclAlterCluster           = "Alter on the cluster"
	aclDescribeTopics         = "Describe on all topics"
	aclDescribeTopicConfigs   = "DescribeConfigs on all topics"
)

// codeError turns a response's error code into an error, with the broker's own words if it gave any.
func codeError(code int16, message *string) error {
	err := kerr.TypedErrorForCode(code)
	if err == nil {
		return nil
	}
	if text(message) == "" {
		return err
	}
	return brokerError{err, *message}
}

type brokerError struct {
	code    *kerr.Error
	message string
}

func (e brokerError) Error() string { return e.code.Message + ": " + e.message }
func (e brokerError) Unwrap() error { return e.code }

func denied(err error) bool {
	return errors.Is(err, kerr.ClusterAuthorizationFailed) || errors.Is(err, kerr.TopicAuthorizationFailed) ||
		errors.Is(err, kerr.GroupAuthorizationFailed)
}

// gapFor records that doing something failed.
func gapFor(doing, acl string, err error) cluster.Gap {
	if denied(err) {
		return cluster.Gap{Reason: "this login may not " + doing, Needs: acl}
	}
	return cluster.Gap{Reason: fmt.Sprintf("cannot %s: %v", doing, err)}
}

// failure explains that doing something failed. It returns nil for a nil err.
func failure(doing, acl string, err error) error {
	switch {
	case err == nil:
		return nil
	case denied(err):
		return fault.New(fault.Denied, "this login may not %s", doing).WithHint("grant this login %s", acl)
	default:
		return fmt.Errorf("cannot %s: %w", doing, err)
	}
}

// refused reports whether err is a broker's answer rather than the lack of one.
func refused(err error) bool {
	_, answered := errors.AsType[*kerr.Error](err)
	return answered
}
