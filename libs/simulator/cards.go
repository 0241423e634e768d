package simulator

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"time"

	"github.com/simpoll/simpoll/libs/card"
)

// Card is what the carrier knows of a card.
type Card struct {
	ICCID     string
	MSISDN    string
	Status    card.Status
	UsedBytes int64
	Realname  bool
	// What remains of the package is PackageBytes less UsedBytes.
	PackageName      string
	PackageBytes     int64
	PackageExpiresAt time.Time
}

var packageExpiry = time.Date(time.Now().Year()+2, time.January, 1, 0, 0, 0, 0, time.UTC)

// NewCard is a card as it is made on first sight: active and verified, with an
// MSISDN and 1 to 500 MiB of usage that follow from the ICCID.
func NewCard(iccid string) Card {
	hash := fnv.New64a()
	hash.Write([]byte(iccid))
	seed := hash.Sum64()
	return Card{
		ICCID:            iccid,
		MSISDN:           fmt.Sprintf("1%012d", seed%1e12),
		Status:           card.StatusActive,
		UsedBytes:        int64(1+seed%500) << 20,
		Realname:         true,
		PackageName:      "Demo 1G",
		PackageBytes:     1 << 30,
		PackageExpiresAt: packageExpiry,
	}
}

// RemainingBytes is what is left of the package.
func (c Card) RemainingBytes() int64 { return max(0, c.PackageBytes-c.UsedBytes) }

// Card gives a card as it is now, and whether the carrier has it.
func (s *Simulator) Card(iccid string) (Card, bool) {
	return s.UpdateCard(iccid, func(*Card) {})
}

// SetCard adds or replaces a card.
func (s *Simulator) SetCard(c Card) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fleet.cards[c.ICCID] = &liveCard{Card: c, grownAt: time.Now()}
	s.fleet.byMSISDN[c.MSISDN] = c.ICCID
}

// UpdateCard changes a card if the carrier has it, and returns it as changed.
func (s *Simulator) UpdateCard(iccid string, change func(*Card)) (Card, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.fleet.find(iccid, time.Now())
	if c == nil {
		return Card{}, false
	}
	change(&c.Card)
	s.fleet.byMSISDN[c.MSISDN] = iccid
	return c.Card, true
}

type liveCard struct {
	Card
	grownAt   time.Time
	changedAt time.Time // by the last command
}

type fleet struct {
	cards      map[string]*liveCard
	byMSISDN   map[string]string
	onlyListed bool
	usageRate  int64
}

func newFleet(onlyListed bool, usageRate int64) fleet {
	return fleet{cards: map[string]*liveCard{}, byMSISDN: map[string]string{}, onlyListed: onlyListed, usageRate: usageRate}
}

// find gives a card with its usage brought up to now, or nil.
func (f *fleet) find(iccid string, now time.Time) *liveCard {
	c := f.cards[iccid]
	if c == nil {
		if f.onlyListed {
			return nil
		}
		c = &liveCard{Card: NewCard(iccid), grownAt: now}
		f.cards[iccid] = c
	}
	if c.Status != card.StatusActive {
		c.grownAt = now
	} else if grown := int64(now.Sub(c.grownAt).Seconds() * float64(f.usageRate)); grown > 0 {
		c.UsedBytes += grown
		c.grownAt = now
	}
	return c
}

// iccidOf finds the card that has a number. One never given out is taken for a
// card of its own, named by that number.
func (f *fleet) iccidOf(msisdn string) string { return cmp.Or(f.byMSISDN[msisdn], msisdn) }

// obey carries out a command, or says why not.
func (c *liveCard) obey(action card.Action, gap time.Duration, now time.Time) problem {
	switch {
	case c.Status == card.StatusTerminated:
		return forbidden
	case now.Sub(c.changedAt) < gap:
		return tooSoon
	case c.Status != action.Goal():
		c.Status, c.changedAt = action.Goal(), now
	}
	return ""
}
