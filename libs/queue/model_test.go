package queue

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/limiter"
)

// A model is what the scripts should make of an account, in plain Go.
type model struct {
	cards   map[string]modelCard
	holders map[string]string
	leases  map[string]*modelLease
	// journal holds the serial of each result that PostgreSQL has yet to store.
	journal []int64
	lock    string
	// interval is the rules' only one. Zero polls nothing.
	interval time.Duration
	revision int64
}

type modelCard struct {
	// serial stands for a card's values. Every write has its own.
	serial int64
	// due says that the last check is long past, and requested that a caller waits.
	due, requested bool
	// placedBy is the interval at the card's last write.
	placedBy time.Duration
}

type modelLease struct {
	cards    []string
	delivery string
	expired  bool
	// outdated says that it was running at a reset.
	outdated bool
}

func newModel() *model {
	return &model{cards: map[string]modelCard{}, holders: map[string]string{}, leases: map[string]*modelLease{}, interval: time.Hour}
}

func (c modelCard) bands() (bands []card.Band) {
	if c.requested {
		bands = append(bands, card.PriorityBand)
	}
	if c.placedBy > 0 {
		bands = append(bands, card.NormalBand(c.placedBy, false))
	}
	return bands
}

// bands lists the cards that no lease holds.
func (m *model) bands() map[card.Band][]string {
	bands := map[card.Band][]string{}
	for _, iccid := range slices.Sorted(maps.Keys(m.cards)) {
		if m.holders[iccid] == "" {
			for _, band := range m.cards[iccid].bands() {
				bands[band] = append(bands[band], iccid)
			}
		}
	}
	return bands
}

// write replaces a card, or with nil removes it. Either way its lease stays.
func (m *model) write(iccid string, c *modelCard, journal bool) {
	if c == nil {
		delete(m.cards, iccid)
		return
	}
	c.placedBy = m.interval
	if m.cards[iccid] = *c; journal {
		m.journal = append(m.journal, c.serial)
	}
}

// claimable lists the cards that a claim may take, in the order that it must. Lower ICCIDs have waited longer.
func (m *model) claimable(claim Claim) (iccids []string) {
	if claim.Dispatcher != m.lock {
		return nil
	}
	bands := m.bands()
	for _, band := range claim.Bands {
		for _, iccid := range bands[band] {
			due := band == card.PriorityBand || claim.Rank != limiter.Urgent && m.cards[iccid].due
			if iccid == claim.ICCID || claim.Rank != limiter.Probe && due {
				iccids = append(iccids, iccid)
			}
		}
	}
	return iccids
}

func (m *model) lease(token string, iccids []string) {
	if len(iccids) > 0 {
		m.leases[token] = &modelLease{cards: iccids}
	}
	for _, iccid := range iccids {
		m.holders[iccid] = token
	}
}

func (m *model) live(token string) bool { return m.leases[token] != nil && !m.leases[token].expired }

func (m *model) renewable(token string) bool { return m.live(token) && !m.leases[token].outdated }

func (m *model) holds(token, iccid string) bool { return m.live(token) && m.holders[iccid] == token }

func (m *model) acquire(token, delivery string) bool {
	if !m.live(token) {
		return false
	}
	lease := m.leases[token]
	lease.delivery = cmp.Or(lease.delivery, delivery)
	return lease.delivery == delivery
}

// free ends a lease's hold on a card, and the lease with its last.
func (m *model) free(token, iccid string) {
	delete(m.holders, iccid)
	if !slices.Contains(slices.Collect(maps.Values(m.holders)), token) {
		delete(m.leases, token)
	}
}

func (m *model) handBack(token string) {
	maps.DeleteFunc(m.holders, func(_, holder string) bool { return holder == token })
	delete(m.leases, token)
}

func (m *model) reset() {
	clear(m.cards)
	m.revision = 0
	for _, lease := range m.leases {
		lease.outdated = lease.delivery != ""
	}
}

func (m *model) survey(dispatcher string) {
	if m.lock = cmp.Or(m.lock, dispatcher); m.lock != dispatcher {
		return
	}
	for token, lease := range m.leases {
		if lease.expired {
			m.handBack(token)
		}
	}
}
