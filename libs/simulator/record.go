package simulator

import (
	"slices"
	"time"
)

// catchUp is how long after a stall the calls that it held up may still arrive.
const catchUp = 20 * time.Millisecond

// Record is the calls that arrived between two times, in order of arrival.
type Record struct {
	From   time.Time `json:"from"`
	To     time.Time `json:"to"`
	Calls  []Call    `json:"calls"`
	Stalls []Stall   `json:"stalls"`
	// Dropped counts the older calls that the record had no room for.
	Dropped int `json:"dropped"`
}

// Where keeps the calls that match.
func (r Record) Where(match func(Call) bool) Record {
	r.Calls = slices.DeleteFunc(slices.Clone(r.Calls), func(c Call) bool { return !match(c) })
	return r
}

// Since keeps the calls that arrived at t or later.
func (r Record) Since(t time.Time) Record {
	if t.After(r.From) {
		r.From = t
	}
	return r.Where(func(c Call) bool { return !c.Start.Before(t) })
}

// Until keeps the calls that arrived before t.
func (r Record) Until(t time.Time) Record {
	if t.Before(r.To) {
		r.To = t
	}
	return r.Where(func(c Call) bool { return c.Start.Before(t) })
}

// Of keeps the calls of these kinds.
func (r Record) Of(kinds ...Kind) Record {
	return r.Where(func(c Call) bool { return slices.Contains(kinds, c.Kind) })
}

// For keeps the calls that hold a card.
func (r Record) For(iccid string) Record {
	return r.Where(func(c Call) bool { return slices.Contains(c.ICCIDs, iccid) })
}

// With keeps the calls that had an outcome.
func (r Record) With(outcome Outcome) Record {
	return r.Where(func(c Call) bool { return c.Outcome == outcome })
}

// ByCard gives each card's calls.
func (r Record) ByCard() map[string][]Call {
	byCard := map[string][]Call{}
	for _, call := range r.Calls {
		for _, iccid := range call.ICCIDs {
			byCard[iccid] = append(byCard[iccid], call)
		}
	}
	return byCard
}

// Rate describes the sliding seconds of a record. One starts at each call.
type Rate struct {
	// Most is the most calls in a judged second, which began at MostAt.
	Most   int       `json:"most"`
	MostAt time.Time `json:"most_at,omitzero"`
	// Mean is over the judged seconds that end within the record.
	Mean float64 `json:"mean"`
	// A second that touches a stall is Skipped. A test must require enough Judged.
	Judged  int `json:"judged"`
	Skipped int `json:"skipped"`
}

// Rate counts the calls in every sliding second that touches no stall.
func (r Record) Rate() Rate {
	var rate Rate
	var next, whole, sum int
	stalls := r.Stalls
	for i, call := range r.Calls {
		end := call.Start.Add(time.Second)
		for next < len(r.Calls) && r.Calls[next].Start.Before(end) {
			next++
		}
		for len(stalls) > 0 && stalls[0].End.Add(catchUp).Before(call.Start) {
			stalls = stalls[1:]
		}
		if len(stalls) > 0 && stalls[0].Start.Before(end) {
			rate.Skipped++
			continue
		}
		rate.Judged++
		if next-i > rate.Most {
			rate.Most, rate.MostAt = next-i, call.Start
		}
		if !end.After(r.To) {
			whole++
			sum += next - i
		}
	}
	if whole > 0 {
		rate.Mean = float64(sum) / float64(whole)
	}
	return rate
}

// Overlap is a call that arrived while another for the same card was under way.
type Overlap struct {
	ICCID         string
	First, Second Call
}

// Overlaps finds the calls for one card that overlap. The simulator hears of a
// hang-up a little late, so a call that ended in one is taken to end slack sooner.
func (r Record) Overlaps(slack time.Duration) []Overlap {
	var overlaps []Overlap
	endsLast := map[string]Call{}
	for _, call := range r.Calls {
		for _, iccid := range call.ICCIDs {
			earlier, seen := endsLast[iccid]
			if seen && call.Start.Before(r.end(earlier, slack)) {
				overlaps = append(overlaps, Overlap{ICCID: iccid, First: earlier, Second: call})
			}
			if !seen || r.end(call, slack).After(r.end(earlier, slack)) {
				endsLast[iccid] = call
			}
		}
	}
	return overlaps
}

// PeakConcurrent is the most calls under way at one time, with slack as in Overlaps.
func (r Record) PeakConcurrent(slack time.Duration) int {
	var peak int
	var ends []time.Time
	for _, call := range r.Calls {
		ends = slices.DeleteFunc(ends, func(end time.Time) bool { return !end.After(call.Start) })
		ends = append(ends, r.end(call, slack))
		peak = max(peak, len(ends))
	}
	return peak
}

func (r Record) end(call Call, slack time.Duration) time.Time {
	switch {
	case call.End.IsZero():
		// Its caller may have just hung up, unheard as yet.
		return r.To.Add(-slack)
	case call.HungUp:
		return call.End.Add(-slack)
	default:
		return call.End
	}
}
