package runner

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/simpoll/simpoll/libs/limiter"
)

type metrics struct {
	results, leasesLost *prometheus.CounterVec
	permitWait, latency *prometheus.HistogramVec
	inFlight            *prometheus.GaugeVec
}

// meters are one account's metrics.
type meters struct {
	results             map[string]prometheus.Counter
	leasesLost          prometheus.Counter
	permitWait, latency prometheus.Observer
	inFlight            prometheus.Gauge
}

func newMetrics(registry prometheus.Registerer) *metrics {
	with, account := promauto.With(registry), []string{"account"}
	buckets := []float64{.005, .025, .1, .25, 1, 2.5, 5, 15}
	return &metrics{
		results: with.NewCounterVec(prometheus.CounterOpts{
			Name: "simpoll_carrier_calls_total", Help: "Carrier calls, by result: ok, failed, throttled or refused.",
		}, []string{"account", "result"}),
		leasesLost: with.NewCounterVec(prometheus.CounterOpts{
			Name: "simpoll_leases_lost_total", Help: "Leases that ended before their results were written.",
		}, account),
		permitWait: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "simpoll_permit_wait_seconds", Help: "How long calls waited for their permits.", Buckets: buckets,
		}, account),
		latency: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "simpoll_carrier_latency_seconds", Help: "How long the carrier took to answer.", Buckets: buckets,
		}, account),
		inFlight: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "simpoll_cards_in_flight", Help: "Cards that this executor holds.",
		}, account),
	}
}

func (m *metrics) of(account string) meters {
	results := map[string]prometheus.Counter{}
	for _, result := range []string{limiter.CountOK, limiter.CountFailed, limiter.CountThrottled, limiter.CountRefused} {
		results[result] = m.results.WithLabelValues(account, result)
	}
	return meters{
		results: results, leasesLost: m.leasesLost.WithLabelValues(account), inFlight: m.inFlight.WithLabelValues(account),
		permitWait: m.permitWait.WithLabelValues(account), latency: m.latency.WithLabelValues(account),
	}
}

func (m *metrics) forget(account string) {
	for _, vec := range []*prometheus.MetricVec{
		m.results.MetricVec, m.leasesLost.MetricVec, m.permitWait.MetricVec, m.latency.MetricVec, m.inFlight.MetricVec,
	} {
		vec.DeletePartialMatch(prometheus.Labels{"account": account})
	}
}
