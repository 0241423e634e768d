package limiter

import (
	"encoding/json"
	"fmt"
	"math"
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/policy"
)

// Trouble is why only probes may call.
type Trouble string

// The troubles.
const (
	CarrierDown        Trouble = "down"
	CredentialsRefused Trouble = "credentials"
)

// Health is the judgement of an account's carrier that all executors obey.
type Health struct {
	Trouble Trouble   `json:"trouble,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	// CredentialsVersion is the one that the trouble was met with.
	CredentialsVersion int64 `json:"credentials_version,omitempty"`
	// Rate is the rate in force after throttling, or 0. The carrier last
	// throttled at CutAt, when it seemed to allow Ceiling.
	Rate    float64   `json:"rate,omitempty"`
	Ceiling float64   `json:"ceiling,omitempty"`
	CutAt   time.Time `json:"cut_at,omitzero"`
}

// Closed reports whether only probes may call.
func (h *Health) Closed() bool { return h.Trouble != "" }

// Encode is how Redis holds the health.
func (h *Health) Encode() string {
	encoded, _ := json.Marshal(h) // Its numbers are finite.
	return string(encoded)
}

// RateInForce is the account's qps, less any cut.
func (h *Health) RateInForce(rules *policy.Rules) float64 {
	if h.Rate > 0 {
		return min(h.Rate, rules.QPS)
	}
	return rules.QPS
}

// Confirmed reports whether the trouble has outlasted the first probes, and so merits an alert.
func (h *Health) Confirmed(now time.Time) bool { return h.Closed() && now.Sub(h.Since) > falseAlarm }

// State words the health. It is unspecified if all is well.
func (h *Health) State(rules *policy.Rules) (state pb.AccountState, cause string) {
	switch {
	case h.Trouble == CredentialsRefused:
		return pb.AccountState_ACCOUNT_STATE_CREDENTIALS_REFUSED, "the carrier refuses the account's credentials"
	case h.Trouble == CarrierDown:
		return pb.AccountState_ACCOUNT_STATE_BREAKER_OPEN, "nearly every call to the carrier fails or times out, so the breaker is open"
	case h.RateInForce(rules) < rules.QPS:
		return pb.AccountState_ACCOUNT_STATE_THROTTLED, fmt.Sprintf("the carrier throttled calls at about %.3g a second", h.Ceiling)
	}
	return pb.AccountState_ACCOUNT_STATE_UNSPECIFIED, ""
}

const (
	// RefusalsToPause is the evidence that pauses an account: that many cards, or one login.
	RefusalsToPause = 3
	// The breaker opens when that many cards have failed, or all of a smaller account's. One or two may just be bad.
	failuresToOpen       = 8
	fewestFailuresToOpen = 3
	// One success outweighs this many failures.
	successWeight = 10
	// Trouble that a probe ends this soon was the fault of some cards, not of the carrier.
	falseAlarm     = 3 * time.Second
	maxDoubts      = 6
	doubtsFadeIn   = time.Minute
	earlyProbeGap  = 1500 * time.Millisecond
	maxProbeGap    = 10 * time.Second
	maxLoginGap    = 25 * time.Second
	firstProbeGap  = 500 * time.Millisecond
	cutTo          = 0.85
	deepestCut     = 0.4
	lowestRate     = 0.2
	cutsApart      = 1200 * time.Millisecond
	backAtCeiling  = 10 * time.Second
	backAtFullRate = 30 * time.Second
)

// Judge turns an account's counts into its Health. The account's dispatcher
// runs the one Judge, so executors need not agree among themselves. It is pure.
type Judge struct {
	Health
	counts             Counts
	failures, refusals int64
	// doubts counts recent false alarms. Each doubles the evidence needed.
	doubts    int
	doubtedAt time.Time
	probes    int
	probeAt   time.Time
	// successes holds the ok count over the last second or so, oldest first.
	successes []sample
}

type sample struct {
	at time.Time
	ok int64
}

// NewJudge takes over from the health and counts in Redis.
func NewJudge(health Health, counts Counts) *Judge { return &Judge{Health: health, counts: counts} }

// Observe takes in the latest counts of an account that has so many cards.
func (j *Judge) Observe(counts Counts, rules *policy.Rules, cards int, now time.Time) {
	previous := j.counts
	j.counts = counts
	grown := func(name string) int64 { return max(counts[name]-previous[name], 0) }
	j.adaptRate(grown(CountThrottled) > 0, rules.QPS, now)

	if j.Closed() {
		if grown(CountProbeOK) > 0 || j.CredentialsVersion != rules.CredentialsVersion {
			j.recover(now)
		} else if grown(CountRefusals(rules.CredentialsVersion)) > 0 {
			j.Trouble = CredentialsRefused
		}
		return
	}
	if now.Sub(j.doubtedAt) > doubtsFadeIn {
		j.doubts = 0
	}
	credit := successWeight * grown(CountOK)
	j.failures = max(j.failures+grown(CountSuspect)-credit, 0)
	j.refusals = max(j.refusals+grown(CountRefusals(rules.CredentialsVersion))-credit, 0)
	switch {
	case j.refusals >= RefusalsToPause<<j.doubts:
		j.Trouble = CredentialsRefused
	case j.failures >= int64(min(max(cards, fewestFailuresToOpen), failuresToOpen))<<j.doubts:
		j.Trouble = CarrierDown
	default:
		return
	}
	j.Since, j.CredentialsVersion, j.probes, j.probeAt = now, rules.CredentialsVersion, 0, now
}

func (j *Judge) recover(now time.Time) {
	if !j.Confirmed(now) {
		j.doubts, j.doubtedAt = min(j.doubts+1, maxDoubts), now
	}
	j.Trouble, j.Since, j.CredentialsVersion, j.failures, j.refusals = "", time.Time{}, 0, 0, 0
}

// NextProbe is when a closed account should next be probed.
func (j *Judge) NextProbe() time.Time { return j.probeAt }

// Probes counts those since the trouble began.
func (j *Judge) Probes() int { return j.probes }

// Probed records a probe. They come ever further apart.
func (j *Judge) Probed(now time.Time) {
	// Early on, the fault may be that of most cards, and it takes many probes to find a good one.
	gap := min(earlyProbeGap+now.Sub(j.Since)/30, maxProbeGap)
	if j.Trouble == CredentialsRefused {
		gap = maxLoginGap
	}
	j.probeAt = now.Add(min(firstProbeGap<<min(j.probes, 10), gap))
	j.probes++
}

// adaptRate cuts the rate to just below what the carrier has been taking. It
// then lingers near that ceiling, and only later climbs ever faster to qps.
func (j *Judge) adaptRate(throttled bool, qps float64, now time.Time) {
	j.successes = append(j.successes, sample{now, j.counts[CountOK]})
	for len(j.successes) > 1 && now.Sub(j.successes[1].at) >= time.Second {
		j.successes = j.successes[1:]
	}
	if throttled && now.Sub(j.CutAt) >= cutsApart {
		rate := qps
		if j.Rate > 0 {
			rate = min(j.Rate, qps)
		}
		oldest := j.successes[0]
		taken := float64(j.counts[CountOK]-oldest.ok) / max(now.Sub(oldest.at), time.Second).Seconds()
		j.Ceiling, j.CutAt = max(min(rate, max(taken, rate*deepestCut)), min(lowestRate, qps)), now
	}
	if j.Ceiling == 0 {
		return
	}
	// Whole seconds make the climb a series of steps, each written to Redis once.
	elapsed := now.Sub(j.CutAt).Truncate(time.Second)
	if early := backAtCeiling - elapsed; early > 0 {
		j.Rate = j.Ceiling * (1 - (1-cutTo)*math.Pow(early.Seconds()/backAtCeiling.Seconds(), 3))
	} else {
		j.Rate = j.Ceiling + qps*math.Pow(-early.Seconds()/backAtFullRate.Seconds(), 3)
	}
	if j.Rate >= qps {
		j.Rate, j.Ceiling, j.CutAt = 0, 0, time.Time{}
	}
}
