package runner

import (
	"context"
	"time"

	"github.com/simpoll/simpoll/libs/batch"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/queue"
)

// runCommands sends the group's due commands, and reads their cards' status back.
func (g *group) runCommands() {
	if !g.Verified || !g.mayGoOn() {
		return
	}
	now := g.now()
	var commanding, sending []task
	for _, t := range g.tasks {
		if g.Rules.CommandDue(&t.Card, now) {
			t.TakeCommand()
			commanding = append(commanding, t)
			if g.Rules.ShouldSend(&t.Card, now) {
				sending = append(sending, t)
			}
		}
	}
	batch.Each(sending, g.send)
	readBack := false
	for _, t := range commanding {
		if t.ReadsBack() {
			t.Force(card.CheckStatus)
			readBack = true
		}
	}
	if readBack {
		g.runStep(card.CheckStatus)
	}
}

func (g *group) send(t task) {
	if !g.mark(t) {
		return
	}
	command := t.Card.Command
	c := g.newCall()
	c.notAfter = time.Now().Add(command.Deadline.Sub(g.now()))
	err := c.run(func(ctx context.Context, client carrier.Client) error {
		return client.Send(ctx, carrier.Command{
			ID: command.ID, Action: command.Action, Card: carrier.Card{ICCID: t.Card.ICCID, MSISDN: t.Card.MSISDN},
		})
	})
	g.account(c, err, []task{t})
	switch {
	case err == nil:
		t.Sent(card.Accepted, "", g.atLatest())
	case c.denied != nil || c.interrupted && c.requests == 0:
		t.Unsend()
	default:
		t.Sent(answerTo(c, err), err.Error(), g.atLatest())
	}
}

// mark writes the send down before it is made. That also makes sure that the
// command has not been cancelled or superseded since the card was acquired,
// nor brought back by a failover.
func (g *group) mark(t task) bool {
	var before, marked *card.Card
	change := g.Change(t.entry, g.now(), func(d *queue.Draft) {
		if before, marked = nil, nil; d.Card != nil && d.Verified && d.Rules.ShouldSend(d.Card, d.Now) {
			before, d.Journal = new(*d.Card), true
			d.Rules.MarkSending(d.Card, d.Now)
			marked = new(*d.Card)
		}
	})
	if g.runner.marks.Do(context.Background(), change) != nil || change.Lost || marked == nil {
		return false
	}
	t.Sending(before, marked)
	return true
}

func answerTo(c *call, err error) card.Answer {
	switch kind := carrier.KindOf(err); {
	case kind == carrier.Rejected:
		return card.Refused
	case kind == carrier.Final:
		return card.RefusedForGood
	case kind == carrier.Unavailable && c.requests > 0:
		return card.Unanswered
	}
	return card.TurnedAway
}
