package verify

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"kafkaops/internal/fault"
	"kafkaops/internal/verify/ledger"
)

// Property is one client setting, under its Java or its librdkafka name.
type Property struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Settings are the client settings in force.
type Settings struct {
	// Notices name each setting that is not honoured as given.
	Notices []string

	acks            ledger.Acks
	idempotent      bool
	compression     string
	transactionalID string
	readCommitted   bool
	numbers         map[string]float64
}

// The Java names of the settings that are honoured.
const (
	keyAcks               = "acks"
	keyIdempotence        = "enable.idempotence"
	keyCompression        = "compression.type"
	keyTransactionalID    = "transactional.id"
	keyIsolation          = "isolation.level"
	keyInFlight           = "max.in.flight.requests.per.connection"
	keyRetries            = "retries"
	keyDeliveryTimeout    = "delivery.timeout.ms"
	keyRequestTimeout     = "request.timeout.ms"
	keyTransactionTimeout = "transaction.timeout.ms"
	keyLinger             = "linger.ms"
	keyBatchSize          = "batch.size"
	keyBufferRecords      = "queue.buffering.max.messages"
	keyBufferBytes        = "buffer.memory"
	keyMetadataAge        = "metadata.max.age.ms"
	keyFetchMinBytes      = "fetch.min.bytes"
	keyFetchWait          = "fetch.max.wait.ms"
	keyFetchBytes         = "fetch.max.bytes"
	keyPartitionBytes     = "max.partition.fetch.bytes"
	keyPropagation        = "topic.metadata.propagation.max.ms"
	keyAutoCreate         = "allow.auto.create.topics"
	keyBufferKilobytes    = "queue.buffering.max.kbytes"
)

var librdkafkaNames = map[string]string{
	"request.required.acks":              keyAcks,
	"compression.codec":                  keyCompression,
	"max.in.flight":                      keyInFlight,
	"message.send.max.retries":           keyRetries,
	"message.timeout.ms":                 keyDeliveryTimeout,
	"queue.buffering.max.ms":             keyLinger,
	"topic.metadata.refresh.interval.ms": keyMetadataAge,
	"fetch.wait.max.ms":                  keyFetchWait,
	"fetch.message.max.bytes":            keyPartitionBytes,
}

// numberSpec is a numeric setting's default, and the range that the client can honour.
type numberSpec struct {
	fallback, least, most float64
	// zeroIsMost is true for a limit that zero turns off.
	zeroIsMost bool
}

var numberSpecs = map[string]numberSpec{
	keyInFlight:           {5, 1, 1000, false},
	keyRetries:            {math.MaxInt32, 0, math.MaxInt32, false},
	keyDeliveryTimeout:    {math.MaxInt32, 1000, math.MaxInt32, true},
	keyRequestTimeout:     {10_000, 100, math.MaxInt32, false},
	keyTransactionTimeout: {40_000, 1000, math.MaxInt32, false},
	keyLinger:             {5, 0, 60_000, false},
	keyBatchSize:          {1_000_000, 512, 100_000_000, false},
	keyBufferRecords:      {50_000, 1, math.MaxInt32, true},
	keyBufferBytes:        {32 << 20, 1 << 20, math.MaxInt32, false},
	keyMetadataAge:        {300_000, 100, 3_600_000, false},
	keyFetchMinBytes:      {1, 1, 100_000_000, false},
	keyFetchWait:          {500, 10, 60_000, false},
	keyFetchBytes:         {4 << 20, 1, 1_000_000_000, false},
	keyPartitionBytes:     {1 << 20, 1, 1_000_000_000, false},
	keyPropagation:        {60_000, 0, 3_600_000, false},
}

// isConnectionKey reports whether a property is about reaching the cluster, and not about the load.
func isConnectionKey(key string) bool {
	prefixes := []string{
		"security.", "ssl.", "sasl.", "enable.ssl.", "enable.sasl.", "https.ca.",
		"config.providers", "bootstrap.servers", "metadata.broker.list",
	}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// ParseSettings works out the settings from properties. A later property overrides an earlier property.
// The defaults are the safe values: acks=all and idempotence.
func ParseSettings(properties []Property) (Settings, error) {
	p := parser{given: map[string]Property{}}
	for _, property := range properties {
		if !isConnectionKey(property.Key) {
			p.given[cmp.Or(librdkafkaNames[property.Key], property.Key)] = property
		}
	}
	s := Settings{numbers: map[string]float64{}}
	for _, key := range slices.Sorted(maps.Keys(numberSpecs)) {
		s.numbers[key] = p.number(key, numberSpecs[key])
	}
	if _, given := p.given[keyBufferKilobytes]; given {
		s.numbers[keyBufferBytes] = 1024 * p.number(keyBufferKilobytes, numberSpec{least: 1024, most: math.MaxInt32 / 1024})
	}
	s.acks = ledger.Acks(p.choice(keyAcks, "all", "-1", "1", "0"))
	if s.acks == "-1" {
		s.acks = ledger.AcksAll
	}
	s.compression = p.choice(keyCompression, "none", "gzip", "snappy", "lz4", "zstd")
	s.transactionalID = p.take(keyTransactionalID).Value
	s.readCommitted = p.choice(keyIsolation, "read_committed", "read_uncommitted") == "read_committed"
	if p.choice(keyAutoCreate, "false", "true") == "true" {
		p.notice("%s=true is not honoured: the topics are created before the load starts", keyAutoCreate)
	}
	p.chooseIdempotence(&s)
	if s.transactionalID != "" && !s.readCommitted {
		s.readCommitted = true
		p.notice("%s=read_uncommitted is not honoured: transactions are checked by reading what was committed", keyIsolation)
	}
	for _, key := range slices.Sorted(maps.Keys(p.given)) {
		p.notice("%s is not honoured: %s", key, whyNotHonoured(key))
	}
	s.Notices = p.notices
	return s, p.err
}

// chooseIdempotence follows the Java client. Idempotence is on by default, unless another setting rules it out.
// If the user asked for idempotence, such a setting is an error.
func (p *parser) chooseIdempotence(s *Settings) {
	_, explicit := p.given[keyIdempotence]
	wanted := p.choice(keyIdempotence, "true", "false") == "true"
	possible := s.acks == ledger.AcksAll && s.numbers[keyRetries] > 0
	s.idempotent = wanted && possible
	switch {
	case explicit && wanted && !possible:
		p.fail("%s=true needs acks=all and retries above 0", keyIdempotence)
	case s.transactionalID != "" && !s.idempotent:
		p.fail("%s needs idempotence, acks=all and retries above 0", keyTransactionalID)
	case s.idempotent && s.numbers[keyInFlight] != 5:
		p.notice("%s=%.0f is not honoured: with idempotence, up to 5 requests are in flight, and order is kept", keyInFlight, s.numbers[keyInFlight])
		s.numbers[keyInFlight] = 5
	}
}

func whyNotHonoured(key string) string {
	if strings.HasPrefix(key, "group.") || strings.Contains(key, "auto.commit") || strings.Contains(key, "auto.offset") {
		return "partitions are assigned directly, from before the first record, with no consumer group"
	}
	return "this client has no such setting"
}

type parser struct {
	// given holds the properties that have not been used yet.
	given   map[string]Property
	notices []string
	err     error
}

// take removes a property from given. The Key of the result is empty if the property was not given.
func (p *parser) take(key string) Property {
	property := p.given[key]
	delete(p.given, key)
	property.Value = strings.TrimSpace(property.Value)
	return property
}

func (p *parser) notice(format string, args ...any) {
	p.notices = append(p.notices, fmt.Sprintf(format, args...))
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fault.New(fault.Usage, format, args...)
	}
}

// choice returns the value given, or the first choice.
func (p *parser) choice(key string, choices ...string) string {
	property := p.take(key)
	if value := strings.ToLower(property.Value); slices.Contains(choices, value) {
		return value
	}
	if property.Key != "" {
		p.fail("%s=%s: it must be one of %s", property.Key, property.Value, strings.Join(choices, ", "))
	}
	return choices[0]
}

func (p *parser) number(key string, n numberSpec) float64 {
	property := p.take(key)
	if property.Key == "" {
		return n.fallback
	}
	value, err := strconv.ParseFloat(property.Value, 64)
	turnedOff := (value == 0 && n.zeroIsMost) || (value == -1 && key == keyMetadataAge)
	switch {
	case err == nil && turnedOff:
		return n.most
	case err != nil || value < 0 || math.IsNaN(value):
		p.fail("%s=%s: it must be a number, and not negative", property.Key, property.Value)
		return n.fallback
	}
	clamped := min(max(value, n.least), n.most)
	if clamped != value {
		p.notice("%s=%s is outside this client's range, so %.0f is used", property.Key, property.Value, clamped)
	}
	return clamped
}

// Promise is what these settings guarantee.
func (s Settings) Promise() ledger.Promise {
	return ledger.Promise{
		Acks:       s.acks,
		Idempotent: s.idempotent,
		Retries:    s.numbers[keyRetries] > 0,
		Ordered:    s.idempotent || s.numbers[keyInFlight] == 1,
		Atomic:     s.transactionalID != "",
	}
}

// Effective lists the settings in force under their Java names. The settings that decide the promise come first.
func (s Settings) Effective() []Property {
	isolation := "read_uncommitted"
	if s.readCommitted {
		isolation = "read_committed"
	}
	effective := []Property{
		{keyAcks, string(s.acks)},
		{keyIdempotence, strconv.FormatBool(s.idempotent)},
		{keyCompression, s.compression},
		{keyIsolation, isolation},
	}
	if s.transactionalID != "" {
		effective = append(effective, Property{keyTransactionalID, s.transactionalID})
	}
	for _, key := range slices.Sorted(maps.Keys(s.numbers)) {
		if key != keyTransactionTimeout || s.transactionalID != "" {
			effective = append(effective, Property{key, strconv.FormatFloat(s.numbers[key], 'f', -1, 64)})
		}
	}
	return effective
}
