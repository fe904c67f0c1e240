package release

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

const (
	// ProtocolKey and FormatKey are the settings that pin a broker in ZooKeeper mode.
	ProtocolKey = "inter.broker.protocol.version"
	FormatKey   = "log.message.format.version"
	// TopicFormatKey is a topic's own format, and SegmentKey is a topic's own segment size.
	TopicFormatKey = "message.format.version"
	SegmentKey     = "segment.bytes"
)

// removedTopicKeys are the topic settings that Kafka 4 no longer has.
var removedTopicKeys = []string{TopicFormatKey, "message.downconversion.enable", "message.timestamp.difference.max.ms"}

// CheckedTopicKeys returns the topic settings that CheckTopic looks at.
func CheckedTopicKeys() []string { return append(slices.Clone(removedTopicKeys), SegmentKey) }

// droppedClasses are the classes that a release no longer has.
var droppedClasses = []struct {
	since          Series
	class, instead string
}{
	{Series{3, 0}, "kafka.security.auth.SimpleAclAuthorizer", "kafka.security.authorizer.AclAuthorizer"},
	{Series{4, 0}, "kafka.security.authorizer.AclAuthorizer", "org.apache.kafka.metadata.authorizer.StandardAuthorizer"},
	{Series{4, 0}, "org.apache.kafka.common.security.oauthbearer.secured.OAuthBearerLoginCallbackHandler",
		"the class of that name without .secured"},
	{Series{4, 0}, "org.apache.kafka.common.security.oauthbearer.secured.OAuthBearerValidatorCallbackHandler",
		"the class of that name without .secured"},
}

// lowestValues are the lower bounds that a release added. A broker does not start with a lower value.
var lowestValues = []struct {
	since Series
	key   string
	least float64
}{
	{Series{3, 2}, "leader.imbalance.check.interval.seconds", 1},
	{Series{3, 3}, "log.cleaner.delete.retention.ms", 0},
	{Series{3, 3}, "log.cleaner.min.compaction.lag.ms", 0},
	{Series{3, 3}, "log.cleaner.max.compaction.lag.ms", 1},
	{Series{3, 3}, "log.cleaner.min.cleanable.ratio", 0},
	{Series{4, 0}, "log.segment.bytes", 1 << 20},
	{Series{4, 0}, "remote.log.manager.copier.thread.pool.size", 1},
	{Series{4, 0}, "remote.log.manager.expiration.thread.pool.size", 1},
	{Series{4, 2}, "num.replica.fetchers", 1},
}

// removedKeys are the keys that a release silently ignores. A name that ends in a dot stands for every key with that prefix.
var removedKeys = []struct {
	since Series
	keys  []string
}{
	{Series{3, 0}, []string{"port", "host.name", "advertised.port", "advertised.host.name", "quota.producer.default", "quota.consumer.default"}},
	{Series{3, 2}, []string{"zookeeper.sync.time.ms"}},
	{Series{4, 0}, []string{
		ProtocolKey, FormatKey, "zookeeper.", "password.encoder.", "control.plane.listener.name", "controlled.shutdown.max.retries",
		"controlled.shutdown.retry.backoff.ms", "reserved.broker.max.id", "broker.id.generation.enable", "leader.imbalance.per.broker.percentage",
		"delegation.token.master.key", "offsets.commit.required.acks", "log.message.timestamp.difference.max.ms", "log.message.downconversion.enable",
		"eligible.leader.replicas.enable", "auto.include.jmx.reporter", "metrics.jmx.whitelist", "metrics.jmx.blacklist",
		"alter.config.policy.kraft.compatibility.enable",
	}},
	{Series{4, 1}, []string{"group.share.max.groups"}},
}

// seriesChange is an upgrade from one series to another series.
type seriesChange struct{ from, to Series }

// reaches reports whether the upgrade meets a rule that begins at a series.
func (c seriesChange) reaches(since Series) bool { return c.from.Before(since) && !c.to.Before(since) }

// CheckSettings finds the settings that would keep a node from starting after an upgrade, or would silently stop
// working. It names keys, but no value that could be a secret. If from is not known, every rule up to the target applies.
func CheckSettings(settings map[string]string, from, to Series) []Finding {
	change := seriesChange{from: from, to: to}
	return slices.Concat(
		change.findDroppedClasses(settings),
		change.findLowValues(settings),
		change.findLostAddress(settings),
		change.findIgnoredKeys(settings),
	)
}

func (c seriesChange) findDroppedClasses(settings map[string]string) []Finding {
	var findings []Finding
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		for _, dropped := range droppedClasses {
			if c.reaches(dropped.since) && strings.Contains(settings[key], dropped.class) {
				finding := blocker(RemovedClassCheck, "%s names %s, which Kafka %s dropped", key, dropped.class, dropped.since)
				findings = append(findings, finding.withHint("use %s", dropped.instead))
			}
		}
	}
	return findings
}

func (c seriesChange) findLowValues(settings map[string]string) []Finding {
	var findings []Finding
	for _, bound := range lowestValues {
		value, err := strconv.ParseFloat(settings[bound.key], 64)
		if err == nil && c.reaches(bound.since) && value < bound.least {
			finding := blocker(InvalidSettingCheck, "%s is below %.0f, the least that Kafka %s starts with", bound.key, bound.least, bound.since)
			findings = append(findings, finding.withHint("raise that setting"))
		}
	}
	return findings
}

// findLostAddress finds a broker that would come back at another address.
func (c seriesChange) findLostAddress(settings map[string]string) []Finding {
	has := func(key string) bool { return settings[key] != "" }
	bindsByOldKeys := (has("port") || has("host.name")) && !has("listeners")
	// Whatever Kafka's manual says, advertised.host.name beats listeners.
	advertisesByOldKeys := (has("advertised.port") || has("advertised.host.name")) && !has("advertised.listeners")
	usesOldKeys := bindsByOldKeys || advertisesByOldKeys
	if !usesOldKeys || !c.reaches(Series{3, 0}) {
		return nil
	}
	finding := blocker(RemovedSettingCheck, "its address is set by port, host.name or their advertised forms, which Kafka 3.0 ignores")
	return []Finding{finding.withHint("set listeners and advertised.listeners")}
}

func (c seriesChange) findIgnoredKeys(settings map[string]string) []Finding {
	var ignored []string
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if c.removes(key) {
			ignored = append(ignored, key)
		}
	}
	if len(ignored) == 0 {
		return nil
	}
	return []Finding{warning(RemovedSettingCheck, "Kafka %s ignores %s", c.to, strings.Join(ignored, ", "))}
}

func (c seriesChange) removes(key string) bool {
	matches := func(name string) bool {
		isPrefix := strings.HasSuffix(name, ".")
		return name == key || (isPrefix && strings.HasPrefix(key, name))
	}
	for _, removed := range removedKeys {
		if c.reaches(removed.since) && slices.ContainsFunc(removed.keys, matches) {
			return true
		}
	}
	return false
}

// CheckJava refuses a major version of Java that is too old. Zero stands for a version that is not known.
func CheckJava(java int, to Series) []Finding {
	needed := to.row().java
	switch {
	case java == 0 && needed > table[0].java:
		finding := blocker(JavaCheck, "its Java version is not known, and Kafka %s needs Java %d", to, needed)
		return []Finding{finding.withHint("let the login, or sudo, read /proc/PID/exe")}
	case java != 0 && java < needed:
		finding := blocker(JavaCheck, "it runs on Java %d, and Kafka %s needs Java %d", java, to, needed)
		return []Finding{finding.withHint("change the service's Java, and roll once, before the upgrade")}
	default:
		return nil
	}
}

// CheckTopic finds the settings of a topic that get in the way of an upgrade.
func CheckTopic(overrides map[string]string, target Version) []Finding {
	var findings []Finding
	toKafka4 := !target.Series().Before(KRaftOnly)
	for _, key := range removedTopicKeys {
		if _, isSet := overrides[key]; isSet && toKafka4 {
			finding := blocker(TopicOverrideCheck, "%s is gone in Kafka 4, where it would block every change to the topic", key)
			findings = append(findings, finding.withHint("delete that setting first"))
		}
	}
	if format, hasFormat := overrides[TopicFormatKey]; hasFormat && !toKafka4 {
		finding := warning(TopicOverrideCheck, "%s=%s overrides the brokers' format, or is ignored from protocol 3.0 on", TopicFormatKey, format)
		findings = append(findings, finding.withHint("delete that setting once the topic's consumers are upgraded"))
	}
	if bytes, err := strconv.Atoi(overrides[SegmentKey]); err == nil && bytes < 1<<20 && toKafka4 {
		finding := blocker(TopicOverrideCheck, "%s is below 1 MiB, the least that Kafka 4 takes", SegmentKey)
		findings = append(findings, finding.withHint("raise that setting first"))
	}
	return findings
}
