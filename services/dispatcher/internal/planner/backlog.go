package planner

import (
	"cmp"
	"slices"
	"time"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/queue"
)

// Neither a first sweep nor the cards already there get less than this share of the normal lane.
const leastSweepShare = 0.2

// A backlog is the work that may be claimed.
type backlog struct {
	// bands holds each lane's, the latest for its interval first. Serving in that
	// order stretches all intervals by one factor when the quota is short.
	bands [card.NumLanes][]queue.BandSurvey
	ahead [card.NumLanes]int
}

func newBacklog(s *queue.Survey, routineQuota bool) *backlog {
	open := [card.NumLanes]bool{
		card.CommandLane:  s.Rules.CommandsEnabled && s.Verified,
		card.PriorityLane: true,
		card.NormalLane:   routineQuota && !s.Loading && !s.JournalFull(),
	}
	b := &backlog{}
	for _, band := range s.Bands {
		if lane := band.Head.Band.Lane(); open[lane] {
			b.bands[lane] = append(b.bands[lane], band)
			b.ahead[lane] += band.Ahead
		}
	}
	slices.SortFunc(b.bands[card.NormalLane], func(x, y queue.BandSurvey) int {
		return cmp.Compare(y.Lateness(s.Now), x.Lateness(s.Now))
	})
	return b
}

func (b *backlog) due(lane card.Lane) (cards int) {
	for _, band := range b.bands[lane] {
		cards += band.Due
	}
	return cards
}

func (b *backlog) side(lane card.Lane) side {
	return side{due: b.due(lane) > 0, ahead: b.ahead[lane] > 0}
}

// nextDue is how long until a card is due, when none is.
func (b *backlog) nextDue(now time.Time) time.Duration {
	wait := forever
	for _, bands := range b.bands {
		for _, band := range bands {
			wait = min(wait, max(band.Head.Due.Sub(now), 0)+time.Millisecond)
		}
	}
	return wait
}

// A draw is the bands to claim from, in order, and how many cards.
type draw struct {
	order []card.Band
	cards int
}

// take draws up to so many cards from the band whose turn it is. The others only fill its last group.
func (b *backlog) take(lane card.Lane, cards, groupSize int, sweep *split) draw {
	var due []*queue.BandSurvey
	for i := range b.bands[lane] {
		if band := &b.bands[lane][i]; band.Due > 0 {
			due = append(due, band)
		}
	}
	sweeping := func(band *queue.BandSurvey) bool { return band.Head.Band.FirstSweep() }
	latestIsSweep := sweeping(due[0])
	other := slices.IndexFunc(due, func(band *queue.BandSurvey) bool { return sweeping(band) != latestIsSweep })
	sweepsTurn := sweep.firstsTurn(side{due: latestIsSweep || other > 0}, side{due: !latestIsSweep || other > 0})
	if sweepsTurn != latestIsSweep {
		due[0], due[other] = due[other], due[0]
	}

	d := draw{cards: min(cards, (due[0].Due+groupSize-1)/groupSize*groupSize)}
	left := d.cards
	for _, band := range due {
		if taken := min(band.Due, left); taken > 0 {
			d.order, band.Due, left = append(d.order, band.Head.Band), band.Due-taken, left-taken
		}
	}
	b.ahead[lane] = max(b.ahead[lane]-d.cards, 0)
	if lane == card.NormalLane {
		share := leastSweepShare
		if latestIsSweep {
			share = 1 - leastSweepShare
		}
		sweep.charge(sweepsTurn, float64(d.cards), share)
	}
	return d
}

func (b *backlog) close(lane card.Lane) { b.bands[lane] = nil }
