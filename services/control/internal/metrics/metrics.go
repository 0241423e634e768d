// Package metrics shows the polling stats to Prometheus, by account and never by card.
// Every replica shows the same figures, so queries take their max.
package metrics

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("simpoll_"+name, help, labels, nil)
}

var (
	statsUp      = describe("stats_up", "1 if control could gather the figures below. Without PostgreSQL it cannot.")
	alive        = describe("processes_alive", "Dispatchers and executors whose heartbeat is fresh.", "role")
	heartbeatAge = describe("heartbeat_age_seconds", "The age of the oldest fresh heartbeat.", "role")
	state        = describe("account_state", "1 for the account's state.", "account", "state")
	laneCards    = describe("lane_cards", "Cards in a lane, due or not.", "account", "lane")
	laneDue      = describe("lane_due_cards", "Cards that are due.", "account", "lane")
	laneOverdue  = describe("lane_overdue_seconds", "How overdue the oldest card is.", "account", "lane")
	laneCalls    = describe("lane_calls_total", "Permits used by a lane's tasks, in all executors.", "account", "lane")
	quotaUsed    = describe("quota_used_calls", "Permits taken against the daily or monthly quota.", "account", "period")
	quotaLimit   = describe("quota_limit_calls", "The daily or monthly quota, where one is set.", "account", "period")
	expired      = describe("leases_expired_total", "Leases that ran out because their task was lost.", "account")
)

type stats = *pb.AccountStats

var gauges = map[*prometheus.Desc]func(stats) float64{
	describe("account_qps", "The configured limit.", "account"):                                                                     stats.GetQps,
	describe("account_rate_in_force", "The calls a second allowed now: 0 while it is held.", "account"):                             stats.GetEffectiveQps,
	describe("account_stretch", "By how much overload stretches intervals.", "account"):                                             stats.GetStretch,
	describe("journal_lag_seconds", "The age of the oldest result not yet in PostgreSQL.", "account"):                               stats.GetJournalLagSeconds,
	describe("journal_bytes", "Results not yet in PostgreSQL.", "account"):                                                          count(stats.GetJournalBytes),
	describe("account_cards", "Cards in PostgreSQL.", "account"):                                                                    count(stats.GetCards),
	describe("account_loaded_cards", "Cards in Redis: fewer while it loads.", "account"):                                            count(stats.GetLoadedCards),
	describe("account_leased_cards", "Cards that tasks hold.", "account"):                                                           count(stats.GetLeasedCards),
	describe("account_open_alerts", "Failure alerts that nobody has handled.", "account"):                                           count(stats.GetOpenAlerts),
	describe("account_demand_qps", "The calls a second that the configs ask for.", "account"):                                       demand,
	describe("account_servable_qps", "The calls a second that there is both work and quota for. Executors scale on it.", "account"): servable,
}

func count(get func(stats) int64) func(stats) float64 {
	return func(s stats) float64 { return float64(get(s)) }
}

func demand(s stats) float64 { return s.GetCapacity().GetDemandQps() }

// A backlog is to be cleared in this time, as far as the quota allows.
const catchUpSeconds = 60

// servable stays above zero while executors are missing, which is when more are needed.
func servable(s stats) float64 {
	allowed := s.GetEffectiveQps()
	if s.GetState() == pb.AccountState_ACCOUNT_STATE_STALLED {
		allowed = s.GetQps()
	}
	var due int64
	for _, lane := range s.GetLanes() {
		due += lane.GetDue()
	}
	return min(allowed, s.GetCapacity().GetAvailableQps(), max(demand(s)+float64(due)/catchUpSeconds, s.GetCallsPerSecond()))
}

// Collector gathers the stats when it is scraped.
type Collector struct {
	Stats func(context.Context) (*pb.PollingStats, error)

	mu     sync.Mutex
	latest *pb.PollingStats
	at     time.Time
}

// Describe describes nothing, because the series come and go with the accounts.
func (*Collector) Describe(chan<- *prometheus.Desc) {}

// gather is nil if the stats cannot be had. Scrapes need no token, so they are not let to cost much.
func (c *Collector) gather() *pb.PollingStats {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.at) > time.Second {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		c.latest, _ = c.Stats(ctx)
		c.at = time.Now()
	}
	return c.latest
}

// Collect implements prometheus.Collector.
func (c *Collector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	counter := func(desc *prometheus.Desc, value int64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(value), labels...)
	}
	all := c.gather()
	if all == nil {
		gauge(statsUp, 0)
		return
	}
	gauge(statsUp, 1)
	for role, processes := range map[string][]*pb.Process{"dispatcher": all.GetDispatchers(), "executor": all.GetExecutors()} {
		if gauge(alive, float64(len(processes)), role); len(processes) > 0 {
			gauge(heartbeatAge, time.Since(processes[0].GetHeartbeatAt().AsTime()).Seconds(), role)
		}
	}
	for _, s := range all.GetAccounts() {
		id := s.GetAccount()
		gauge(state, 1, id, label(s.GetState().String(), "ACCOUNT_STATE_"))
		counter(expired, s.GetExpiredLeases(), id)
		for desc, get := range gauges {
			gauge(desc, get(s), id)
		}
		for _, lane := range s.GetLanes() {
			name := label(lane.GetLane().String(), "LANE_")
			gauge(laneCards, float64(lane.GetCards()), id, name)
			gauge(laneDue, float64(lane.GetDue()), id, name)
			gauge(laneOverdue, lane.GetOverdueSeconds(), id, name)
			counter(laneCalls, lane.GetCalls(), id, name)
		}
		for period, quota := range map[string][2]int64{"day": {s.GetDailyQuotaUsed(), s.GetDailyQuota()}, "month": {s.GetMonthlyQuotaUsed(), s.GetMonthlyQuota()}} {
			if used, limit := quota[0], quota[1]; limit > 0 {
				gauge(quotaUsed, float64(used), id, period)
				gauge(quotaLimit, float64(limit), id, period)
			}
		}
	}
}

func label(enum, prefix string) string { return strings.ToLower(strings.TrimPrefix(enum, prefix)) }
