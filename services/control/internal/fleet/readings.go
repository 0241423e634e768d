package fleet

import (
	"cmp"
	"context"
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/policy"
)

// StoreReports stores cards as an account's Redis has had them, oldest first.
// What is older than the stored row is ignored, so storing them twice is harmless.
func (s *Store) StoreReports(ctx context.Context, account string, reports []*card.Card) error {
	scope := Scope{Accounts: []string{account}, ICCIDs: make([]string, len(reports))}
	for i, report := range reports {
		scope.ICCIDs[i] = report.ICCID
	}
	return s.Write(ctx, scope, func(tx *Tx) error {
		for _, report := range reports {
			if c := tx.Card(report.ICCID); c != nil && tx.Rules(c) != nil {
				tx.report(c, *report, c.Account == account && c.Born == report.Born)
			}
		}
		return nil
	})
}

// report takes a report that is current if the card has not moved, or been added again, since.
func (tx *Tx) report(c *Card, report card.Card, current bool) {
	if current && report.Revision == c.Revision {
		c.MSISDN = cmp.Or(c.MSISDN, report.MSISDN)
	}
	if !current {
		// The values are still true, but the failures are another account's.
		for check, attempt := range report.Attempts {
			report.Attempts[check] = card.Attempt{StartedAt: attempt.ReadAt, ReadAt: attempt.ReadAt}
		}
	}
	protected := report.Attempts[card.CheckProtect].ReadAt.After(c.Attempts[card.CheckProtect].ReadAt)
	if tx.absorb(c, &report) && !current {
		tx.cards[c.ICCID].touched = true
	}
	tx.followCommand(c, &report.Command)
	tx.followControl(c, &report, protected)
}

var changeEvents = [...]pb.EventType{
	card.CheckStatus:   pb.EventType_EVENT_TYPE_STATUS_CHANGED,
	card.CheckUsage:    pb.EventType_EVENT_TYPE_USAGE_CHANGED,
	card.CheckRealname: pb.EventType_EVENT_TYPE_REALNAME_CHANGED,
	card.CheckPackage:  pb.EventType_EVENT_TYPE_PACKAGE_CHANGED,
}

// absorb is the one way in for values, whether from the journal, a checkpoint or
// an import. Events come from comparing with the stored row, so they always
// chain. It reports whether anything was newer than that row.
func (tx *Tx) absorb(c *Card, reading *card.Card) (newer bool) {
	rules, old, oldCycle := tx.Rules(c), c.Card, c.CycleStart
	c.Absorb(reading)
	if c.Values.Has.Has(card.CheckUsage) && (oldCycle.IsZero() || !c.ValueTime(card.CheckUsage).Equal(old.ValueTime(card.CheckUsage))) {
		c.CycleStart = rules.CycleStart(card.Sooner(c.ValueTime(card.CheckUsage), tx.Now))
	}
	newCycle := !c.CycleStart.Equal(oldCycle)
	for i, kind := range changeEvents {
		check := card.Check(i)
		if c.Values.Same(&old.Values, check) && (check != card.CheckUsage || !newCycle) {
			continue
		}
		event := &pb.Event{New: c.Values.Proto(card.ChecksOf(check), c.CycleStart), FirstRead: !old.Values.Has.Has(check)}
		if !event.FirstRead {
			event.Old = old.Values.Proto(card.ChecksOf(check), oldCycle)
			event.Correction = check == card.CheckUsage && !newCycle && c.Values.UsedBytes < old.Values.UsedBytes
		}
		tx.emit(c, kind, tx.readAt(c, check), event)
	}
	if newCycle {
		tx.rearm(c, c.CycleStart.After(oldCycle))
	}
	c.noticeUse(&old.Values)
	tx.announceUsage(c, rules)
	tx.reviewAlerts(c, rules.CardAlertThreshold)
	return c.Values != old.Values || c.Attempts != old.Attempts
}

func (tx *Tx) readAt(c *Card, check card.Check) time.Time {
	if at := c.Attempts[check].ReadAt; !at.IsZero() {
		return at
	}
	return tx.Now
}

func (tx *Tx) setLimit(c *Card, limit int64) {
	raised := c.UsageLimit != 0 && (limit == 0 || limit > c.UsageLimit)
	if c.UsageLimit = limit; raised {
		tx.rearm(c, true)
	}
}

var usageEvents = [...]pb.EventType{
	policy.Warned:  pb.EventType_EVENT_TYPE_USAGE_WARNING,
	policy.AtLimit: pb.EventType_EVENT_TYPE_USAGE_LIMIT_REACHED,
}

// announceUsage emits each level that the card has passed, once for each cycle and limit.
func (tx *Tx) announceUsage(c *Card, rules *policy.Rules) {
	level := rules.UsageLevel(&c.Card)
	// A figure that came without a time may be of any cycle.
	if level <= c.UsageLevel || c.ValueTime(card.CheckUsage).IsZero() || c.CycleStart.Before(rules.CycleStart(tx.Now)) {
		return
	}
	for c.UsageLevel < level {
		c.UsageLevel++
		tx.emit(c, usageEvents[c.UsageLevel], tx.readAt(c, card.CheckUsage), &pb.Event{
			New: c.Values.Proto(card.ChecksOf(card.CheckUsage), c.CycleStart), UsageLimitBytes: new(c.UsageLimit),
		})
	}
}
