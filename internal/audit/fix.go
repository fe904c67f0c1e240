package audit

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"kafkaops/internal/cluster"
)

// Fix is the commands that remove a finding. Each command may run only if the command before it succeeded.
type Fix []Step

// Step is one command.
type Step struct {
	Program string
	Args    []string
	// Each, when set, runs the command once for each name, which becomes its last argument.
	Each []string
}

// The programs that fixes run: first this suite's, then Kafka's.
const (
	roll          = "kafka-roll"
	replaceBroker = "kafka-replace-broker"
	upgrade       = "kafka-upgrade"

	kafkaConfigs = "kafka-configs"
	kafkaCluster = "kafka-cluster"
)

// Connection says how a command reaches the audited cluster.
type Connection struct {
	// Bootstrap and CommandConfig are for Kafka's tools.
	Bootstrap     []string
	CommandConfig string
	// SuiteCommand returns the command line for one of this suite's programs.
	SuiteCommand func(program string, args ...string) string
}

// Line returns the fix as one line for a POSIX shell.
func (f Fix) Line(connection Connection) string {
	lines := make([]string, len(f))
	for i, step := range f {
		lines[i] = step.line(connection)
	}
	return strings.Join(lines, " && ")
}

// refusedInMigration is true for the commands that can be refused during a migration to KRaft. An upgrade and a change
// of voters always are. A restart is refused if the edit before it changes the broker's mode or migration flag.
func (s Step) refusedInMigration() bool {
	isRestart := s.Program == roll && slices.Contains(s.Args, "--broker-ids")
	changesVoters := s.Program == replaceBroker && s.Args[0] == "controller"
	return s.Program == upgrade || isRestart || changesVoters
}

func (s Step) isSuiteCommand() bool {
	return s.Program == roll || s.Program == replaceBroker || s.Program == upgrade
}

func (s Step) line(connection Connection) string {
	if s.isSuiteCommand() {
		return connection.SuiteCommand(s.Program, s.Args...)
	}
	line := s.Program + " " + shellescape.QuoteCommand(s.kafkaToolArgs(connection))
	switch len(s.Each) {
	case 0:
		return line
	case 1:
		return line + " " + shellescape.Quote(s.Each[0])
	default:
		// Unlike a loop, xargs fails if any of its runs failed.
		return "printf '%s\\0' " + shellescape.QuoteCommand(s.Each) + " | xargs -0 -n1 " + line
	}
}

// kafkaToolArgs adds the connection's flags to the arguments of one of Kafka's own tools.
func (s Step) kafkaToolArgs(connection Connection) []string {
	flags := []string{"--bootstrap-server", strings.Join(connection.Bootstrap, ",")}
	if connection.CommandConfig != "" && !slices.Contains(s.Args, "--command-config") {
		flag := "--command-config"
		if s.Program == kafkaCluster {
			flag = "--config"
		}
		flags = append(flags, flag, connection.CommandConfig)
	}
	if s.Program == kafkaCluster {
		// Only kafka-cluster needs its subcommand before the flags.
		return slices.Concat(s.Args, flags)
	}
	return slices.Concat(flags, s.Args)
}

func command(program string, args ...string) Fix { return Fix{{Program: program, Args: args}} }

// topicPatterns returns patterns that match exactly these topics. Each has many names, but stays far below the limit on one argument.
func topicPatterns(topics []string) []string {
	const namesPerPattern = 100
	var patterns []string
	for chunk := range slices.Chunk(topics, namesPerPattern) {
		quoted := make([]string, len(chunk))
		for i, topic := range chunk {
			quoted[i] = regexp.QuoteMeta(topic)
		}
		patterns = append(patterns, strings.Join(quoted, "|"))
	}
	return patterns
}

// replaceBrokerOn runs a subcommand of kafka-replace-broker on some topics.
func replaceBrokerOn(topics []string, args ...string) Fix {
	for _, pattern := range topicPatterns(topics) {
		args = append(args, "--topic", pattern)
	}
	return command(replaceBroker, args...)
}

// configChange is one flag of kafka-configs --alter, and its value.
type configChange struct{ flag, value string }

func set(key, value string) configChange {
	if strings.Contains(value, ",") {
		value = "[" + value + "]"
	}
	return configChange{"--add-config", key + "=" + value}
}

func setMinISR(count int) configChange { return set(cluster.MinISRKey, strconv.Itoa(count)) }

// unset must be given only keys that are set, because kafka-configs refuses to delete any other key.
func unset(keys ...string) configChange {
	return configChange{"--delete-config", strings.Join(keys, ",")}
}

func (c configChange) onEach(kind string, names []string) Fix {
	if len(names) == 0 {
		return nil
	}
	return Fix{{Program: kafkaConfigs, Args: []string{"--alter", c.flag, c.value, "--entity-type", kind, "--entity-name"}, Each: names}}
}

func (c configChange) onTopics(topics []topic) Fix { return c.onEach("topics", topicNames(topics)) }

func (c configChange) onBrokers(ids cluster.NodeIDs) Fix {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = id.String()
	}
	return c.onEach("brokers", texts)
}

func (c configChange) onCluster() Fix {
	return command(kafkaConfigs, "--alter", c.flag, c.value, "--entity-type", "brokers", "--entity-default")
}
