package healthcmd

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"kafkaops/internal/cli"
	"kafkaops/internal/cluster"
)

const alertRules = "../../../docs/monitoring/alerts.yml"

func needPromtool(t *testing.T) {
	if _, err := exec.LookPath("promtool"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("promtool is not installed")
	}
}

// ruleTest is a rule test for promtool. It takes the rule file, the series, the labels of alerts, and how many of them must fire.
const ruleTest = `
rule_files: [%q]
tests:
  - interval: 1m
    input_series: [%s]
    promql_expr_test:
      - expr: count(ALERTS{%s, alertstate="firing"}) or vector(0)
        eval_time: %s
        exp_samples: [{labels: "{}", value: %d}]
`

// wantAlerts checks how many alerts with these labels fire, once the metrics have stayed the same for that long.
func wantAlerts(t *testing.T, metrics, labels, after string, count int) {
	t.Helper()
	rules, err := filepath.Abs(alertRules)
	if err != nil {
		t.Fatal(err)
	}
	runRuleTest(t, fmt.Sprintf(ruleTest, rules, steadySeries(metrics), labels, after, count))
}

// steadySeries turns metrics into the input of a rule test, in which they stay the same for 20 minutes.
func steadySeries(metrics string) string {
	var series []string
	for line := range strings.Lines(metrics) {
		if name, value, _ := strings.Cut(strings.TrimSpace(line), " "); name != "#" {
			// The notation of promtool's series has no place for the plus sign of an exponent.
			series = append(series, fmt.Sprintf("{series: %q, values: %sx20}", name, strings.Replace(value, "e+", "e", 1)))
		}
	}
	return strings.Join(series, ", ")
}

func runRuleTest(t *testing.T, test string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "test.yml")
	if err := os.WriteFile(file, []byte(test), 0o600); err != nil {
		t.Fatal(err)
	}
	if complaints, err := exec.Command("promtool", "test", "rules", file).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, complaints)
	}
}

func TestTheAlertFiresOnlyWhereWritesAreRefused(t *testing.T) {
	needPromtool(t)
	for _, test := range []struct {
		name      string
		minISRCap cluster.MinISRCap
		args      []string
		alerts    int
	}{
		{"Kafka 3.6", cluster.NotCapped, nil, 1},
		{"Kafka 3.7", cluster.Capped, nil, 0},
		{"Kafka 3.7, with the filter", cluster.Capped, []string{"--under-min-isr-partitions"}, 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			metrics := newStillCluster().withSingleReplica(test.minISRCap).run(t, cli.StatusOK, byAddress, append(test.args, "-o", "prometheus")...)
			wantAlerts(t, metrics, `alertname="KafkaPartitionsRefuseWrites"`, "4m", test.alerts)
		})
	}
}

func TestTheAlertsSeeEachLogDir(t *testing.T) {
	needPromtool(t)
	metricsOf := func(c *stillCluster, check string) string {
		return c.run(t, cli.StatusOK, byAddress, check, "-o", "prometheus")
	}
	disks := metricsOf(clusterWithOneFullLogDir(), "disks")
	brokers := metricsOf(clusterWithOneFullLogDir(), "brokers")
	wantAlerts(t, disks+brokers, `alertname="KafkaDiskFilling"`, "16m", 1)
	wantAlerts(t, disks, `alertname=~"KafkaDiskFilling|KafkaDiskFull", node="103", path="/data/1"`, "16m", 2)
	wantAlerts(t, brokers, `alertname="KafkaDiskFilling", node="103"`, "16m", 1)
	wantAlerts(t, metricsOf(clusterWithLogDirs(offlineLogDirAt("/data/1")), "disks"), `alertname="KafkaLogDirOffline"`, "16m", 1)
	wantAlerts(t, metricsOf(clusterWithLogDirs(logDirAt("/data/1", 50)), "disks"), `alertname=~".+"`, "16m", 0)
}

func TestPromtoolAcceptsTheRules(t *testing.T) {
	needPromtool(t)
	if complaints, err := exec.Command("promtool", "check", "rules", alertRules).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, complaints)
	}
}

func TestTheRulesUseOnlyMetricsThatExist(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	var source string
	files, _ := filepath.Glob("*.go") // the pattern is sound
	for _, file := range files {
		source += read(file)
	}
	for _, used := range regexp.MustCompile(`kafkaops_(\w+)`).FindAllStringSubmatch(read(alertRules), -1) {
		if !strings.Contains(source, `newMetric("`+used[1]+`"`) {
			t.Errorf("there is no metric %s", used[0])
		}
	}
}
