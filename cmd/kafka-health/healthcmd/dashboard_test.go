package healthcmd

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"kafkaops/internal/cli"
	"kafkaops/internal/cluster"
)

const dashboardFile = "../../../docs/monitoring/dashboard.json"

// textfileMetric is what node_exporter adds for each file that it reads.
const textfileMetric = `node_textfile_mtime_seconds{file="kafkaops-status.prom"} 0` + "\n"

// A dashboard holds the parts of Grafana's JSON model that the tests read.
type dashboard struct {
	Panels     []panel
	Templating struct{ List []variable }
}

type variable struct{ Name, Type, Query string }

type panel struct {
	ID                       int
	Type, Title, Description string
	Datasource               struct{ UID string }
	FieldConfig              struct{ Defaults struct{ Unit string } }
	Targets                  []panelQuery
	// Panels holds the panels of a collapsed row.
	Panels []panel
}

type panelQuery struct{ Expr, LegendFormat string }

var (
	// selector matches the name and the matchers of a metric. Each selector of the dashboard has matchers.
	selector      = regexp.MustCompile(`(\w+)\{([^}]*)\}`)
	matcherLabel  = regexp.MustCompile(`(\w+)\s*[=!]~?=?\s*"`)
	groupingList  = regexp.MustCompile(`\b(?:by|without|on|ignoring)\s*\(([^)]*)\)`)
	legendLabel   = regexp.MustCompile(`\{\{\s*(.*?)\s*\}\}`)
	ourMetricName = regexp.MustCompile(`kafkaops_\w+`)
	labelValues   = regexp.MustCompile(`^label_values\((\w+), (\w+)\)$`)
)

func firstGroups(pattern *regexp.Regexp, text string) (groups []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

// readDashboard returns the dashboard without its rows, which have no queries.
func readDashboard(t *testing.T) dashboard {
	t.Helper()
	text, err := os.ReadFile(dashboardFile)
	if err != nil {
		t.Fatal(err)
	}
	var d dashboard
	if err := json.Unmarshal(text, &d); err != nil {
		t.Fatal(err)
	}
	panels := slices.Clone(d.Panels)
	for _, row := range d.Panels {
		panels = append(panels, row.Panels...)
	}
	d.Panels = slices.DeleteFunc(panels, func(p panel) bool { return p.Type == "row" })
	if len(d.Panels) == 0 {
		t.Fatal("the dashboard has no panels")
	}
	return d
}

// metricsOfEveryCheck returns what the checks write for the cluster east, which has something to show in every panel.
func metricsOfEveryCheck(t *testing.T) []string {
	c := clusterWithOneFullLogDir().withSingleReplica(cluster.Capped)
	c.snapshot.Mode = cluster.KRaft
	c.snapshot.Controller = 901
	c.snapshot.Nodes = append(c.snapshot.Nodes, cluster.Node{ID: 901, Voter: true, Following: true, Lag: cluster.VoterLag{Seen: true}})
	orders := cluster.PartitionID{Topic: "orders"}
	c.consumption.Logs = map[cluster.PartitionID]cluster.LogRange{orders: {Start: 100, End: 200}}
	c.consumption.Groups = []cluster.Group{{Name: "billing", Committed: map[cluster.PartitionID]int64{orders: 10}}}

	files := []string{textfileMetric}
	for _, check := range [][]string{nil, {"brokers"}, {"disks"}, {"lag"}, {"audit"}} {
		files = append(files, c.run(t, cli.StatusOK, byFile(t, ""), append(check, "-o", "prometheus")...))
	}
	return files
}

// labelsByMetric returns the label names of each metric in the files.
func labelsByMetric(t *testing.T, files []string) map[string][]string {
	t.Helper()
	labels := map[string][]string{}
	for _, file := range files {
		parser := expfmt.NewTextParser(model.LegacyValidation)
		families, err := parser.TextToMetricFamilies(strings.NewReader(file))
		if err != nil {
			t.Fatalf("%v in\n%s", err, file)
		}
		for name, family := range families {
			for _, pair := range family.Metric[0].Label {
				labels[name] = append(labels[name], pair.GetName())
			}
		}
	}
	return labels
}

func TestTheDashboardUsesOnlyMetricsAndLabelsThatAreWritten(t *testing.T) {
	written := labelsByMetric(t, metricsOfEveryCheck(t))
	for _, p := range readDashboard(t).Panels {
		for _, query := range p.Targets {
			for _, name := range ourMetricName.FindAllString(query.Expr, -1) {
				if !strings.Contains(query.Expr, name+`{cluster="$cluster"`) {
					t.Errorf("panel %q reads %s of every cluster", p.Title, name)
				}
			}
			resultLabels := firstGroups(legendLabel, query.LegendFormat)
			for _, list := range firstGroups(groupingList, query.Expr) {
				resultLabels = append(resultLabels, strings.Fields(strings.ReplaceAll(list, ",", " "))...)
			}
			selectors := selector.FindAllStringSubmatch(query.Expr, -1)
			if len(selectors) == 0 {
				t.Errorf("panel %q selects no metric: %s", p.Title, query.Expr)
			}
			for _, match := range selectors {
				name, matchers := match[1], match[2]
				if written[name] == nil {
					t.Errorf("panel %q reads %s, which is not written", p.Title, name)
					continue
				}
				for _, label := range append(firstGroups(matcherLabel, matchers), resultLabels...) {
					if !slices.Contains(written[name], label) {
						t.Errorf("panel %q uses the label %s, which %s does not have", p.Title, label, name)
					}
				}
			}
		}
	}
}

func TestTheDashboardOffersEachDataSourceAndCluster(t *testing.T) {
	variables := map[string]variable{}
	for _, v := range readDashboard(t).Templating.List {
		variables[v.Name] = v
	}
	if source := variables["datasource"]; source.Type != "datasource" || source.Query != "prometheus" {
		t.Errorf("the variable datasource does not list Prometheus data sources: %+v", source)
	}
	query := variables["cluster"].Query
	match := labelValues.FindStringSubmatch(query)
	if match == nil || match[2] != "cluster" {
		t.Fatalf("the variable cluster does not list the values of the label cluster: %q", query)
	}
	// A cluster must stay in the list while its check fails.
	failed := newStillCluster().run(t, cli.StatusOK, byFile(t, `command_config = "missing.properties"`), "-o", "prometheus")
	wantPhrases(t, failed, `kafkaops_up{cluster="east",check="status"} 0`, match[1]+`{cluster="east"`)
}

func TestEveryPanelIsComplete(t *testing.T) {
	seen := map[int]bool{}
	for _, p := range readDashboard(t).Panels {
		if p.Title == "" || p.Description == "" || p.FieldConfig.Defaults.Unit == "" || len(p.Targets) == 0 {
			t.Errorf("panel %d (%q) lacks a title, a description, a unit or a query", p.ID, p.Title)
		}
		if p.Datasource.UID != "${datasource}" {
			t.Errorf("panel %q ignores the variable datasource", p.Title)
		}
		if seen[p.ID] {
			t.Errorf("panel %q has the id of another panel", p.Title)
		}
		seen[p.ID] = true
	}
}

// queryTest is a rule test for promtool. It takes the series, and a list of hasResult.
const queryTest = `
tests:
  - interval: 1m
    input_series: [%s]
    promql_expr_test: [%s]
`

// hasResult takes a query, which must return at least one series.
const hasResult = `{expr: %q, eval_time: 1m, exp_samples: [{labels: "{}", value: 1}]}`

func TestEveryQueryOfTheDashboardHasAResult(t *testing.T) {
	needPromtool(t)
	var cases []string
	add := func(query string) { cases = append(cases, fmt.Sprintf(hasResult, "group("+query+")")) }
	for _, p := range readDashboard(t).Panels {
		for _, query := range p.Targets {
			expr := strings.ReplaceAll(query.Expr, "$cluster", "east")
			add(expr)
			for _, label := range firstGroups(legendLabel, query.LegendFormat) {
				// vector(1) has no labels, so this drops each series that has lost the legend's label in an aggregation.
				add(fmt.Sprintf("(%s) unless on (%s) vector(1)", expr, label))
			}
		}
	}
	series := steadySeries(strings.Join(metricsOfEveryCheck(t), ""))
	runRuleTest(t, fmt.Sprintf(queryTest, series, strings.Join(cases, ", ")))
}
