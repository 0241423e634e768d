package fleet

import (
	"fmt"
	"time"

	"github.com/simpoll/simpoll/libs/card"
)

// Upsert adds or changes a card. What it leaves nil or empty is kept.
type Upsert struct {
	ICCID, Account   string
	AllowMove        bool
	MSISDN, Category *string
	UsageLimit       *int64
	PollingEnabled   *bool
	// Known values were each read at their check's CheckedAt, if that is set.
	Known     card.Values
	CheckedAt [card.NumChecks]time.Time
}

// FieldError is what is wrong with an Upsert.
type FieldError struct{ Field, Cause string }

func (e *FieldError) Error() string { return e.Field + ": " + e.Cause }

// clockSkew is how far ahead a caller's clock may be.
const clockSkew = 5 * time.Minute

// Upsert applies one. The write's scope must have its card, and the account that it names.
func (tx *Tx) Upsert(u *Upsert) (created bool, _ *FieldError) {
	c := tx.Card(u.ICCID)
	if err := tx.checkUpsert(u, c); err != nil {
		return false, err
	}
	if created = c == nil; created {
		c = &Card{Card: card.Card{ICCID: u.ICCID}, Account: u.Account, CreatedAt: tx.Now}
		tx.cards[u.ICCID] = &tracked{after: c}
	} else if u.Account != "" && u.Account != c.Account {
		tx.move(c, u.Account)
	}
	if u.MSISDN != nil {
		c.MSISDN = *u.MSISDN
	}
	if u.Category != nil {
		c.Category = *u.Category
	}
	if u.PollingEnabled != nil {
		c.Disabled = !*u.PollingEnabled
	}
	if u.UsageLimit != nil {
		tx.setLimit(c, *u.UsageLimit)
	}

	reading := card.Card{Values: u.Known}
	for check, at := range u.CheckedAt {
		if at.IsZero() {
			continue
		}
		at = card.Sooner(at, tx.Now).Truncate(time.Microsecond)
		if reading.Attempts[check].StartedAt = at; u.Known.Has.Has(card.Check(check)) {
			reading.Attempts[check].ReadAt = at
		}
	}
	if tx.absorb(c, &reading) {
		tx.cards[c.ICCID].touched = true
	}
	return created, nil
}

func (tx *Tx) checkUpsert(u *Upsert, c *Card) *FieldError {
	switch {
	case u.Account != "" && tx.Catalog.Account(u.Account) == nil:
		return &FieldError{"account", "there is no account " + u.Account}
	case u.Account == "" && (c == nil || tx.Rules(c) == nil):
		return &FieldError{"account", "is needed, because " + u.ICCID + " is a new card"}
	case c != nil && u.Account != "" && u.Account != c.Account && !u.AllowMove && tx.Rules(c) != nil:
		return &FieldError{"account", fmt.Sprintf("card %s is in account %s: set allow_move to move it to %s", u.ICCID, c.Account, u.Account)}
	}
	for check, at := range u.CheckedAt {
		if at.After(tx.Now.Add(clockSkew)) {
			return &FieldError{"last_checks", fmt.Sprintf("the time of the %s check is in the future", card.Check(check))}
		}
	}
	return nil
}

// move keeps a card's values and its open command. Its failures were the old account's.
func (tx *Tx) move(c *Card, account string) {
	tx.forgetFailures(c)
	c.Account = account
	if c.Open != nil {
		tx.doubt(c)
		c.Open.Account = account
		tx.commands[c.Open.GetId()] = c.Open
	}
}
