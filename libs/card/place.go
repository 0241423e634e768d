package card

import (
	"math"
	"time"
)

// Lane is one of an account's three queues.
type Lane uint8

// The lanes. The API's numbers are one higher.
const (
	CommandLane Lane = iota
	PriorityLane
	NormalLane

	// NumLanes sizes arrays that are indexed by Lane.
	NumLanes = 3
)

func (l Lane) String() string { return [...]string{"command", "priority", "normal"}[l] }

// Band is one sorted set of a lane. The command and priority lanes have one
// each. The normal lane has one for each size of interval, so that lateness can
// be weighed against the interval, and a twin of each for cards never checked.
type Band uint8

const (
	firstSweepBit    Band    = 0x80
	bandsPerDoubling float64 = 4
)

// The bands of the two urgent lanes.
const (
	CommandBand  = Band(CommandLane)
	PriorityBand = Band(PriorityLane)
)

// NormalBand is the band for a card whose shortest interval is given.
func NormalBand(interval time.Duration, firstSweep bool) Band {
	step := math.Round(bandsPerDoubling * math.Log2(max(interval.Seconds(), 1)))
	band := Band(NormalLane) + Band(min(step, 120))
	if firstSweep {
		band |= firstSweepBit
	}
	return band
}

// Lane is the lane that the band belongs to.
func (b Band) Lane() Lane { return min(Lane(b), NormalLane) }

// FirstSweep reports whether the band's cards have never been checked.
func (b Band) FirstSweep() bool { return b&firstSweepBit != 0 }

// Interval is, within a tenth, the shortest interval of a normal band's cards.
func (b Band) Interval() time.Duration {
	step := float64(b&^firstSweepBit - Band(NormalLane))
	return time.Duration(math.Exp2(step/bandsPerDoubling) * float64(time.Second))
}

// Place is a card's entry in one lane. The zero value is none.
type Place struct {
	Band Band
	Due  time.Time
	// Ahead puts a single command or request, due already, before all bulk work.
	Ahead bool
}

// Places holds a card's entries by Lane.
type Places [NumLanes]Place

// aheadOffset makes a score negative, and so lower than any time.
const aheadOffset = 1 << 46

// Score orders the band: the due time in milliseconds, rounded up.
func (p Place) Score() int64 {
	score := (p.Due.UnixMicro() + 999) / 1000
	if p.Ahead {
		score -= aheadOffset
	}
	return score
}

// PlaceAt is the inverse of Score.
func PlaceAt(band Band, score int64) Place {
	if score < 0 {
		return Place{Band: band, Due: time.UnixMilli(score + aheadOffset), Ahead: true}
	}
	return Place{Band: band, Due: time.UnixMilli(score)}
}
