package queue

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/limiter"
)

// Leases and locks end only when the machine says so.
const forever = time.Hour

// The outcomes that a test run must reach.
const (
	claimed   = "cards were claimed"
	acquired  = "a lease was acquired"
	refused   = "a delivery was refused"
	finished  = "a card was finished"
	fenced    = "a lost lease tried to write"
	raced     = "a write was planned again"
	overtaken = "the feed overtook a write"
	takenIn   = "a card was added unread"
	trimmed   = "results were trimmed"
)

// A machine does each operation to Redis and to the model.
type machine struct {
	model *model
	q     *Queue
	echo  *echo
	seen  map[string]int

	serial int64
	// tokens, tasks and reads are all that were ever handed out, so most are stale.
	tokens []string
	tasks  []*Lease
	reads  []Results
}

func (m *machine) actions() map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"update": m.update, "intake": m.intake, "race": m.race, "claim": m.claim, "dispatch": m.dispatch, "acquire": m.acquire, "renew": m.renew,
		"mark": m.mark, "finish": m.finish, "abandon": m.abandon, "release": m.release, "expire": m.expire, "survey": m.survey, "unlock": m.unlock,
		"reset": m.reset, "rules": m.setRules, "replan": m.replan, "advance": m.advance, "trim": m.trim,
	}
}

func recent[T any](t *rapid.T, label string, all []T) T {
	return all[len(all)-1-rapid.IntRange(0, min(len(all)-1, 3)).Draw(t, label)]
}

func dispatcher(t *rapid.T) string {
	return rapid.SampledFrom([]string{"one", "two"}).Draw(t, "dispatcher")
}

// A write is a card's next state. With no card it is a removal.
type write struct {
	iccid   string
	card    *modelCard
	journal bool
}

func (m *machine) drawWrite(t *rapid.T, iccid string) write {
	if rapid.IntRange(0, 7).Draw(t, "kind") == 7 {
		return write{iccid: iccid}
	}
	m.serial++
	c := &modelCard{serial: m.serial, due: rapid.IntRange(0, 3).Draw(t, "freshness") < 3, requested: rapid.Bool().Draw(t, "requested")}
	return write{iccid, c, rapid.Bool().Draw(t, "journal")}
}

func (w write) edit(d *Draft) {
	if w.card == nil {
		d.Card = nil
		return
	}
	d.Journal = w.journal && (d.Card == nil || d.Card.Revision != w.card.serial)
	d.Card = w.card.build(w.iccid)
}

func (m *machine) update(t *rapid.T) {
	var (
		writes  []write
		changes []*Change
	)
	for _, iccid := range rapid.SliceOfNDistinct(rapid.SampledFrom(iccids), 1, len(iccids), rapid.ID).Draw(t, "cards") {
		w := m.drawWrite(t, iccid)
		writes, changes = append(writes, w), append(changes, &Change{ICCID: iccid, Edit: w.edit})
	}
	require.NoError(t, m.q.Update(t.Context(), 0, changes))
	for _, w := range writes {
		m.model.write(w.iccid, w.card, w.journal)
	}
}

// intake adds only a card that Redis lacks, though a lease may still hold its namesake.
func (m *machine) intake(t *rapid.T) {
	w := m.drawWrite(t, rapid.SampledFrom(iccids).Draw(t, "card"))
	if w.card == nil {
		return
	}
	intake := must(m.q.Intake(t.Context()))(t)
	require.NoError(t, intake.Add(w.iccid, w.edit))
	refused := must(intake.Commit(t.Context(), 0))(t)
	_, exists := m.model.cards[w.iccid]
	require.Equal(t, exists || m.echo.on, len(refused) == 1)
	if !exists {
		m.model.write(w.iccid, w.card, w.journal)
		m.seen[takenIn]++
	}
}

// race lets another operation in between a writer's read and its commit.
func (m *machine) race(t *rapid.T) {
	m.serial++
	w := write{rapid.SampledFrom(iccids).Draw(t, "card"), &modelCard{serial: m.serial, due: true}, true}
	rival := m.actions()[rapid.SampledFrom([]string{"update", "dispatch", "survey", "reset", "rules", "advance"}).Draw(t, "rival")]
	unreached, edits, basis := m.model.revision+1, 0, int64(0)
	err := m.q.Update(t.Context(), unreached, []*Change{{ICCID: w.iccid, Edit: func(d *Draft) {
		if edits++; edits == 1 {
			rival(t)
		}
		if d.Card == nil {
			basis = 0
		} else if d.Card.Revision != w.card.serial {
			basis = d.Card.Revision
		}
		w.edit(d)
	}}})
	if m.model.revision >= unreached {
		require.ErrorIs(t, err, ErrOvertaken)
		m.seen[overtaken]++
		return
	}
	require.NoError(t, err)
	require.Equal(t, m.model.cards[w.iccid].serial, basis, "the write was planned from the card that it replaced")
	if m.model.write(w.iccid, w.card, w.journal); edits > 1 && !m.echo.on {
		m.seen[raced]++
	}
}

func (m *machine) claim(t *rapid.T) {
	m.claimAs(t, dispatcher(t), rapid.IntRange(0, 4).Draw(t, "stamp") == 4)
}

// dispatch goes all the way to a running task, which chance alone seldom does.
func (m *machine) dispatch(t *rapid.T) {
	if m.model.lock == "" {
		m.survey(t)
	}
	m.deliver(t, m.claimAs(t, m.model.lock, false))
}

func (m *machine) claimAs(t *rapid.T, dispatcher string, staleStamp bool) (token string) {
	hourly, slower := card.NormalBand(time.Hour, false), card.NormalBand(2*time.Hour, false)
	claim := Claim{
		Dispatcher: dispatcher, Stamp: m.ruleset(t).Stamp, GroupSize: 2, Pickup: forever,
		Cards: rapid.IntRange(1, 4).Draw(t, "cards"),
		Bands: rapid.SampledFrom([][]card.Band{{hourly, slower}, {card.PriorityBand}, {slower, hourly}}).Draw(t, "bands"),
		Rank:  rapid.SampledFrom([]limiter.Rank{limiter.Routine, limiter.Bulk, limiter.Urgent, limiter.Probe}).Draw(t, "rank"),
	}
	if claim.Rank == limiter.Probe {
		claim.Cards, claim.ICCID = 1, rapid.SampledFrom(iccids).Draw(t, "probed")
	}
	open := m.model.claimable(claim)
	if staleStamp {
		claim.Stamp, open = "stale", nil
	}
	token = fmt.Sprint("token", len(m.tokens))
	want := open[:min(len(open), claim.Cards)]
	require.Len(t, want, must(m.q.Claim(t.Context(), token, claim))(t))
	m.model.lease(token, want)
	m.tokens = append(m.tokens, token)
	m.seen[claimed] += len(want)
	return token
}

func (m *machine) acquire(t *rapid.T) { m.deliver(t, recent(t, "token", m.tokens)) }

func (m *machine) deliver(t *rapid.T, token string) {
	delivery := rapid.SampledFrom([]string{"first", "second"}).Draw(t, "delivery")
	lease := must(m.q.Acquire(t.Context(), token, delivery, forever))(t)
	require.Equal(t, m.model.acquire(token, delivery), lease != nil)
	if lease == nil {
		if m.model.live(token) {
			m.seen[refused]++
		}
		return
	}
	var given []string
	for _, entry := range lease.Entries {
		given = append(given, entry.ICCID)
	}
	require.Equal(t, m.model.leases[token].cards, given)
	m.tasks = append(m.tasks, lease)
	m.seen[acquired]++
}

func (m *machine) renew(t *rapid.T) {
	tokens := []string{recent(t, "token", m.tokens), recent(t, "token", m.tokens)}
	held := must(m.q.Renew(t.Context(), tokens, forever))(t)
	require.Equal(t, []bool{m.model.renewable(tokens[0]), m.model.renewable(tokens[1])}, held)
}

func (m *machine) mark(t *rapid.T)   { m.writeAsHolder(t, false) }
func (m *machine) finish(t *rapid.T) { m.writeAsHolder(t, true) }

// abandon has a task finish some of its cards, which may be claimed again, and then give up the rest.
func (m *machine) abandon(t *rapid.T) {
	m.dispatch(t)
	token := m.tokens[len(m.tokens)-1]
	m.finish(t)
	m.claim(t)
	require.NoError(t, m.q.Release(t.Context(), token))
	m.model.handBack(token)
}

func (m *machine) writeAsHolder(t *rapid.T, finishing bool) {
	if len(m.tasks) == 0 {
		return
	}
	lease := recent(t, "task", m.tasks)
	var (
		writes  []write
		changes []*Change
	)
	for _, entry := range lease.Entries[rapid.IntRange(0, len(lease.Entries)-1).Draw(t, "from"):] {
		w := m.drawWrite(t, entry.ICCID)
		writes, changes = append(writes, w), append(changes, lease.Change(entry, lease.Now, func(d *Draft) {
			if d.Card != nil {
				w.edit(d)
			}
		}))
	}
	if finishing {
		require.NoError(t, m.q.Finish(t.Context(), changes))
	} else {
		require.NoError(t, m.q.Update(t.Context(), 0, changes))
	}
	// Cards that had changed are written in a second commit, so only the set of results is known.
	before := len(m.model.journal)
	for i, w := range writes {
		holds := m.model.holds(lease.Token, w.iccid)
		// The second run of a finish finds the card freed.
		require.Equal(t, !holds || finishing && m.echo.on, changes[i].Lost)
		if !holds {
			m.seen[fenced]++
			continue
		}
		if _, exists := m.model.cards[w.iccid]; exists {
			m.model.write(w.iccid, w.card, w.journal)
		}
		if finishing {
			m.model.free(lease.Token, w.iccid)
			m.seen[finished]++
		}
	}
	m.acceptOrder(t, before)
}

// acceptOrder takes Redis's order for the journal's entries from an index on, if they are the model's.
func (m *machine) acceptOrder(t *rapid.T, from int) {
	var serials []int64
	for _, c := range must(m.q.Results(t.Context()))(t).Cards[from:] {
		serials = append(serials, c.Revision)
	}
	require.ElementsMatch(t, m.model.journal[from:], serials)
	copy(m.model.journal[from:], serials)
}

func (m *machine) release(t *rapid.T) {
	token := recent(t, "token", m.tokens)
	if rapid.Bool().Draw(t, "withdraw") {
		require.NoError(t, m.q.Withdraw(t.Context(), token))
		if lease := m.model.leases[token]; lease != nil && lease.delivery != "" {
			return
		}
	} else {
		require.NoError(t, m.q.Release(t.Context(), token))
	}
	m.model.handBack(token)
}

func (m *machine) expire(t *rapid.T) {
	token := recent(t, "token", m.tokens)
	require.NoError(t, m.q.Redis.ZAddXX(t.Context(), m.q.Key("leases"), redis.Z{Score: 1, Member: token}).Err())
	if lease := m.model.leases[token]; lease != nil {
		lease.expired = true
	}
}

func (m *machine) survey(t *rapid.T) {
	id := dispatcher(t)
	m.model.survey(id)
	require.Equal(t, m.model.lock, must(m.q.Survey(t.Context(), id, forever))(t).Dispatcher)
}

func (m *machine) unlock(t *rapid.T) {
	id := dispatcher(t)
	require.NoError(t, m.q.Unlock(t.Context(), DispatcherLock, id))
	if m.model.lock == id {
		m.model.lock = ""
	}
}

// steer runs a step of the feed, after one from a stale head that must change nothing.
func (m *machine) steer(t *rapid.T, step func(*Head) error) {
	head := must(m.q.Head(t.Context()))(t)
	stale := *head
	stale.Revision++
	require.ErrorIs(t, m.q.Reset(t.Context(), &stale, m.ruleset(t), 0), ErrOvertaken)
	// The second run of a step finds that the first has moved the head.
	if err := step(head); !m.echo.on || !errors.Is(err, ErrOvertaken) {
		require.NoError(t, err)
	}
}

func (m *machine) reset(t *rapid.T) {
	m.steer(t, func(head *Head) error { return m.q.Reset(t.Context(), head, m.ruleset(t), 0) })
	m.model.reset()
}

func (m *machine) setRules(t *rapid.T) {
	m.model.interval = rapid.SampledFrom([]time.Duration{time.Hour, 2 * time.Hour, 0}).Draw(t, "interval")
	m.steer(t, func(head *Head) error { return m.q.SetRules(t.Context(), head, m.ruleset(t)) })
}

func (m *machine) replan(t *rapid.T) {
	m.steer(t, func(head *Head) error { return m.q.Replan(t.Context(), head, m.ruleset(t).PlanKey) })
	for iccid, c := range m.model.cards {
		m.model.write(iccid, &c, false)
	}
}

func (m *machine) advance(t *rapid.T) {
	m.model.revision++
	m.steer(t, func(head *Head) error { return m.q.Advance(t.Context(), head, m.model.revision) })
}

// trim deletes what a keeper read, perhaps long ago and perhaps after another has.
func (m *machine) trim(t *rapid.T) {
	m.reads = append(m.reads, must(m.q.Results(t.Context()))(t))
	results := recent(t, "read", m.reads)
	require.NoError(t, m.q.Trim(t.Context(), results))
	m.model.journal = slices.DeleteFunc(m.model.journal, func(serial int64) bool {
		return slices.ContainsFunc(results.Cards, func(c *card.Card) bool { return c.Revision == serial })
	})
	m.seen[trimmed] += len(results.Cards)
}
