package runner

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
)

// read makes one call, and gives each card its result.
func (g *group) read(check card.Check, tasks []task) {
	cards := make([]carrier.Card, len(tasks))
	for i, t := range tasks {
		cards[i] = carrier.Card{ICCID: t.Card.ICCID, MSISDN: t.Card.MSISDN}
	}
	var results []carrier.Result
	c, endTrace := g.newCall(), g.trace(check, tasks)
	err := c.run(func(ctx context.Context, client carrier.Client) (err error) {
		results, err = client.Read(ctx, check.Reads(), cards)
		return err
	})
	blame := g.account(c, err, tasks)
	for i, t := range tasks {
		result := resultFor(results, i, t.Card.ICCID)
		switch learnMSISDN(&t.Card.MSISDN, &result); {
		case err == nil:
			c.settle(t, check, &result)
		case blame(t):
			t.Fail(check, card.Failure{At: g.atLatest(), Error: err.Error(), WholeCall: true}, c.startedAt)
		}
	}
	endTrace(c, err)
}

var errNoResult = errors.New("the reply does not mention the card")

func resultFor(results []carrier.Result, likely int, iccid string) carrier.Result {
	if likely < len(results) && results[likely].ICCID == iccid {
		return results[likely]
	}
	if i := slices.IndexFunc(results, func(r carrier.Result) bool { return r.ICCID == iccid }); i >= 0 {
		return results[i]
	}
	return carrier.Result{Err: errNoResult}
}

var msisdnShape = regexp.MustCompile(`^\+?[0-9]{1,20}$`)

// learnMSISDN gives a card that has none the one that a result holds, as even a failed call's may.
func learnMSISDN(msisdn *string, result *carrier.Result) {
	if *msisdn == "" && result.MSISDN != "" && msisdnShape.MatchString(result.MSISDN) {
		*msisdn = result.MSISDN
	}
}

// vet says why a result is no answer, if it is not.
func vet(result *carrier.Result, check card.Check) error {
	if result.Err == nil && !result.Values.Has.Has(check) {
		return fmt.Errorf("the reply has no %s for the card", check)
	}
	return result.Err
}

func (c *call) settle(t task, check card.Check, result *carrier.Result) {
	if err := vet(result, check.Reads()); err != nil {
		t.Fail(check, card.Failure{At: c.group.atLatest(), Error: err.Error()}, c.startedAt)
		return
	}
	t.Succeed(check, result.Values, c.startedAt)
}
