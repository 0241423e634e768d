package queue

import (
	"context"
	"time"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/limiter"
)

// Survey is the state of an account's schedule, for its dispatcher and the stats.
type Survey struct {
	View
	// Dispatcher holds the lock. A dispatcher that does not is told only LockLeft.
	Dispatcher string
	LockLeft   time.Duration

	Loading      bool
	JournalBytes int64
	// Stall is why the dispatcher last could not dispatch.
	Stall      string
	Cards      int
	HeldCards  int
	LiveLeases int
	// NextExpiry is that of the first lease to expire.
	NextExpiry time.Time
	Bands      []BandSurvey
	Limiter    limiter.Survey
	Counts     limiter.Counts
}

// BandSurvey is one band that has cards.
type BandSurvey struct {
	// Head is the place of its first card.
	Head card.Place
	// Ahead counts the due cards that are placed ahead.
	Cards, Due, Ahead int
}

// Lateness is how overdue a normal band's first card is, in intervals.
func (b BandSurvey) Lateness(now time.Time) float64 {
	return now.Sub(b.Head.Due).Seconds() / b.Head.Band.Interval().Seconds()
}

// JournalFull reports whether routine polling must wait for PostgreSQL.
func (s *Survey) JournalFull() bool { return s.JournalBytes >= int64(s.Rules.JournalMebibytes)<<20 }

// Look surveys the account without acting on it.
func (q *Queue) Look(ctx context.Context) (Survey, error) { return q.Survey(ctx, "", 0) }

// Survey also takes or renews the dispatcher's lock, and hands back expired leases.
func (q *Queue) Survey(ctx context.Context, dispatcher string, lock time.Duration) (s Survey, err error) {
	known := q.Rules()
	reply, err := q.Run(ctx, surveyScript, known.Stamp, dispatcher, lock.Milliseconds())
	if err != nil {
		return s, err
	}
	if s.View, err = q.view(reply.List(), known); err != nil {
		return s, err
	}
	s.Dispatcher, s.LockLeft = reply.Text(), time.Duration(reply.Int())*time.Millisecond
	meta := reply.List()
	revision, target := meta.Int(), meta.Int()
	s.Loading, s.JournalBytes, s.Stall = revision < target, meta.Int(), meta.Text()
	s.Cards, s.HeldCards, s.LiveLeases = int(reply.Int()), int(reply.Int()), int(reply.Int())
	s.NextExpiry = timeOf(reply.Int() * 1000)
	for bands := reply.List(); bands.Len() > 0; {
		band := bands.List()
		s.Bands = append(s.Bands, BandSurvey{
			Head:  card.PlaceAt(card.Band(band.Int()), band.Int()),
			Cards: int(band.Int()), Due: int(band.Int()), Ahead: int(band.Int()),
		})
	}
	s.Limiter = limiter.Survey{Asking: int(reply.Int()), UrgentAsking: int(reply.Int())}
	s.Limiter.LastPermit, s.Limiter.HoldUntil = time.UnixMicro(reply.Int()), time.UnixMicro(reply.Int())
	s.Limiter.Ledger = limiter.ParseLedger(reply.List())
	s.Counts = reply.Counts()
	return s, nil
}

// Note publishes the account's health, and why its dispatcher is stalled, if it is.
func (q *Queue) Note(ctx context.Context, dispatcher string, health limiter.Health, stall string) error {
	_, err := q.Run(ctx, noteScript, dispatcher, health.Encode(), health.Rate, health.Closed(), stall)
	return err
}
