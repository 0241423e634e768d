package overage

import (
	"container/heap"
	"slices"
	"time"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/queue"
)

// Outcome is what a month cost.
type Outcome struct {
	Calls          int
	BytesPastLimit int64
}

// Replay polls a fleet for a month, on a quota that reads each card once in a
// sweep. A card is stopped by the first reading that shows it at its limit.
func Replay(demands []Demand, sweep time.Duration, next Strategy) (outcome Outcome) {
	var (
		spacing   = sweep / time.Duration(len(demands))
		end       = monthStart.Add(monthHours * time.Hour)
		stoppedAt = slices.Repeat([]time.Time{end}, len(demands))
		lane      lane
	)
	for n := range demands {
		lane.add(n, next(n, 0, monthStart.Add(time.Duration(n-len(demands))*spacing)))
	}
	for now := monthStart; now.Before(end); now = now.Add(spacing) {
		n, due := lane.take(now)
		if !due {
			continue
		}
		outcome.Calls++
		readAt := card.Sooner(now, stoppedAt[n])
		used := demands[n].usedAt(readAt)
		if used >= demands[n].Limit {
			stoppedAt[n] = readAt
		}
		lane.add(n, next(n, used, now))
	}
	for n := range demands {
		outcome.BytesPastLimit += max(demands[n].usedAt(stoppedAt[n])-demands[n].Limit, 0)
	}
	return outcome
}

// A lane serves the band whose head is latest for its interval, as the dispatcher does.
type lane []*band

func (l *lane) add(n int, place card.Place) {
	i := slices.IndexFunc(*l, func(b *band) bool { return b.name == place.Band })
	if i < 0 {
		i, *l = len(*l), append(*l, &band{name: place.Band})
	}
	heap.Push((*l)[i], entry{n, place.Due})
}

func (l *lane) take(now time.Time) (n int, due bool) {
	var (
		latest *band
		most   float64
	)
	for _, b := range *l {
		if b.Len() == 0 || b.entries[0].due.After(now) {
			continue
		}
		survey := queue.BandSurvey{Head: card.Place{Band: b.name, Due: b.entries[0].due}}
		if lateness := survey.Lateness(now); lateness >= most {
			latest, most = b, lateness
		}
	}
	if latest == nil {
		return 0, false
	}
	return heap.Pop(latest).(entry).card, true
}

type entry struct {
	card int
	due  time.Time
}

// A band is a heap by due time.
type band struct {
	name    card.Band
	entries []entry
}

func (b *band) Len() int           { return len(b.entries) }
func (b *band) Less(i, j int) bool { return b.entries[i].due.Before(b.entries[j].due) }
func (b *band) Swap(i, j int)      { b.entries[i], b.entries[j] = b.entries[j], b.entries[i] }
func (b *band) Push(e any)         { b.entries = append(b.entries, e.(entry)) }

func (b *band) Pop() any {
	last := b.entries[b.Len()-1]
	b.entries = b.entries[:b.Len()-1]
	return last
}
