// Package overage replays a month of a synthetic fleet in simulated time, to see
// how much data its cards use between passing their limits and being read.
package overage

import (
	"math"
	"math/rand/v2"
	"time"
)

const monthHours = 30 * 24

var monthStart = time.Date(2027, time.April, 1, 0, 0, 0, 0, time.UTC)

// Shape is a kind of fleet.
type Shape struct {
	Name string
	// A card's demand in a month is log-normal: Median of its limit, with Spread as sigma.
	Median, Spread float64
	// Swing is how far the time of day moves a card's rate, and DayNoise the sigma of its days.
	Swing, DayNoise float64
	// One card in a hundred runs away, from some hour on, at between these multiples of its rate.
	Runaway [2]float64
}

// Shapes are the fleets that the benchmark replays.
var Shapes = []Shape{
	{Name: "meters", Median: 0.4, Spread: 0.7, Swing: 0.3, DayNoise: 0.2, Runaway: [2]float64{10, 50}},
	{Name: "trackers", Median: 0.3, Spread: 1, Swing: 0.6, DayNoise: 0.4, Runaway: [2]float64{10, 100}},
	{Name: "routers", Median: 0.2, Spread: 1.3, Swing: 0.9, DayNoise: 0.6, Runaway: [2]float64{5, 50}},
}

// Demand is what one card would use if it were never stopped.
type Demand struct {
	Limit int64
	// byHour is the bytes used by the start of each hour.
	byHour [monthHours + 1]float64
}

// Fleet makes some cards. The same seed gives the same ones.
func (s Shape) Fleet(cards int, seed uint64) []Demand {
	random := rand.New(rand.NewPCG(seed, 0))
	logNormal := func(sigma float64) float64 { return math.Exp(sigma * random.NormFloat64()) }
	fleet := make([]Demand, cards)
	for i := range fleet {
		d := &fleet[i]
		d.Limit = []int64{100 << 20, 500 << 20, 1 << 30}[random.IntN(3)]
		hourly, peakHour := float64(d.Limit)*s.Median*logNormal(s.Spread)/monthHours, 14+2*random.NormFloat64()
		runsAwayAt, today := -1, 1.0
		if i%100 == 0 {
			runsAwayAt = random.IntN(monthHours)
		}
		for hour := range monthHours {
			if hour%24 == 0 {
				today = logNormal(s.DayNoise)
			}
			if hour == runsAwayAt {
				hourly *= s.Runaway[0] * math.Pow(s.Runaway[1]/s.Runaway[0], random.Float64())
			}
			d.byHour[hour+1] = d.byHour[hour] + hourly*today*(1+s.Swing*math.Cos((float64(hour)-peakHour)*math.Pi/12))
		}
	}
	return fleet
}

func (d *Demand) usedAt(t time.Time) int64 {
	hours := min(max(t.Sub(monthStart).Hours(), 0), monthHours)
	hour := min(int(hours), monthHours-1)
	return int64(d.byHour[hour] + (hours-float64(hour))*(d.byHour[hour+1]-d.byHour[hour]))
}
