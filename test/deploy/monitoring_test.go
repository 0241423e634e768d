package deploy

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/simulator"
	"github.com/simpoll/simpoll/test/rig"
)

const monitoring = root + "deploy/monitoring/"

type rule struct {
	Record, Alert, Expr string
	Labels, Annotations map[string]string
}

func rules(t *testing.T) (all []rule) {
	var file struct{ Groups []struct{ Rules []rule } }
	require.NoError(t, yaml.Unmarshal([]byte(read(t, monitoring+"rules.yaml")), &file))
	for _, group := range file.Groups {
		all = append(all, group.Rules...)
	}
	require.NotEmpty(t, all)
	return all
}

func dashboardQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Panels     []struct{ Targets []struct{ Expr string } }
		Templating struct{ List []struct{ Query string } }
	}
	require.NoError(t, json.Unmarshal([]byte(read(t, monitoring+"dashboard.json")), &dashboard))
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, strings.ReplaceAll(target.Expr, "$__rate_interval", "1m"))
		}
	}
	for _, variable := range dashboard.Templating.List {
		for _, call := range matches(`^label_values\((.*), (\w+)\)$`, variable.Query) {
			queries = append(queries, "count by ("+call[2]+") ("+call[1]+")")
		}
	}
	require.NotEmpty(t, queries)
	return queries
}

func matches(pattern, text string) [][]string {
	return regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)
}

func firstGroups(pattern, text string) (found []string) {
	for _, match := range matches(pattern, text) {
		found = append(found, match[1])
	}
	return found
}

func TestAlertsFireWhenTheyShould(t *testing.T) {
	t.Parallel()
	output(t, command(t, tool(t, "promtool"), "test", "rules", monitoring+"rules_test.yaml"))
}

func TestEveryAlertHasATestAndARunbookEntry(t *testing.T) {
	t.Parallel()
	tests, runbook := read(t, monitoring+"rules_test.yaml"), read(t, root+"docs/runbook.md")
	var alerts []string
	for _, r := range rules(t) {
		if r.Alert != "" {
			alerts = append(alerts, r.Alert)
			assert.Contains(t, firstGroups(`alertname="(\w+)"`, tests), r.Alert)
			assert.Equal(t, "docs/runbook.md#"+strings.ToLower(r.Alert), r.Annotations["runbook_url"])
			assert.Contains(t, []string{"critical", "warning"}, r.Labels["severity"], r.Alert)
		}
	}
	assert.Equal(t, alerts, firstGroups(`(?m)^### (Simpoll\w+)$`, runbook))
}

func TestDashboardQueriesParse(t *testing.T) {
	t.Parallel()
	var asRules []map[string]string
	for i, query := range dashboardQueries(t) {
		asRules = append(asRules, map[string]string{"record": "query" + strconv.Itoa(i), "expr": query})
	}
	file, err := yaml.Marshal(rig.JSON{"groups": []rig.JSON{{"name": "dashboard", "rules": asRules}}})
	require.NoError(t, err)
	output(t, command(t, tool(t, "promtool"), "check", "rules", write(t, t.TempDir(), "rules.yaml", string(file))))
}

func TestTheAutoscalerGetsARecordedMetric(t *testing.T) {
	t.Parallel()
	adapter := read(t, monitoring+"prometheus-adapter.yaml")
	series, offered := firstGroups(`seriesQuery: (\S+)`, adapter), firstGroups(`as: (\w+)`, adapter)
	assert.True(t, slices.ContainsFunc(rules(t), func(r rule) bool { return r.Record == series[0] }), series)
	assert.Equal(t, offered, firstGroups(`metric:\s+name: (\w+)`, render(t, "production")))
}

// scrape gives the label names of each metric that a working installation shows, and the text.
func scrape(t *testing.T) (labels map[string][]string, text string) {
	r := rig.Start(t, rig.Options{KeepDefaultConfig: true})
	account := r.Account("a", rig.JSON{"daily_quota": 1000}, simulator.Behaviour{})
	account.AwaitPolled(time.Time{}, account.Add(1)...)
	r.Eventually("the account's figures", func() bool {
		text = ""
		for _, p := range slices.Concat(r.Controls, r.Dispatchers, r.Executors) {
			_, more := p.Probe("/metrics")
			text += more
		}
		return strings.Contains(text, `simpoll_account_state{account="a",state="healthy"}`)
	})
	labels = map[string][]string{}
	for _, series := range matches(`(?m)^(\w+)(\{.*\})? `, text) {
		labels[series[1]] = append(firstGroups(`(\w+)="`, series[2]), "namespace", "job", "instance")
	}
	return labels, text
}

func TestQueriesAndDocsNameRealMetrics(t *testing.T) {
	t.Parallel()
	labels, text := scrape(t)
	queries := dashboardQueries(t)
	for _, r := range rules(t) {
		queries = append(queries, r.Expr)
	}
	for _, query := range queries {
		var available []string
		for _, selector := range matches(`\b((?:simpoll|process|go)_\w+)(\{[^}]*\})?`, query) {
			name := selector[1]
			assert.Contains(t, slices.Collect(maps.Keys(labels)), name, query)
			assert.Subset(t, labels[name], firstGroups(`(\w+)(?:=|!=|=~|!~)"`, selector[2]), query)
			available = append(available, labels[name]...)
		}
		for _, grouping := range firstGroups(`\b(?:by|on) \(([^)]+)\)`, query) {
			assert.Subset(t, available, strings.Split(grouping, ", "), query)
		}
		for _, states := range firstGroups(`state[=!~]+"([^"]+)"`, query) {
			for state := range strings.SplitSeq(states, "|") {
				assert.Contains(t, pb.AccountState_value, "ACCOUNT_STATE_"+strings.ToUpper(state), query)
			}
		}
		for _, value := range matches(`\b(lane|result)=~?"([^"]+)"`, query) {
			for one := range strings.SplitSeq(value[2], "|") {
				assert.Contains(t, firstGroups(value[1]+`="(\w+)"`, text), one, query)
			}
		}
	}

	exposed := slices.Compact(slices.Sorted(slices.Values(firstGroups(`(?m)^# TYPE (simpoll_\w+)`, text))))
	assert.ElementsMatch(t, exposed, firstGroups("(?m)^\\| `(simpoll_\\w+)`", read(t, root+"docs/monitoring.md")))
}
