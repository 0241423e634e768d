package runner

import (
	"errors"

	"github.com/rs/zerolog"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/tracing"
)

// trace starts a span for each request that a call is to serve, and gives what
// ends them once the cards have their results. Routine polling is not traced.
func (g *group) trace(check card.Check, tasks []task) (end func(*call, error)) {
	var ends []func(*call, error)
	for _, t := range tasks {
		if t.Card.Origin == "" || t.Card.Wants[check].Since.IsZero() {
			continue
		}
		ctx, span := tracing.Resume(t.Card.Origin, "carrier "+check.String(),
			attribute.String("simpoll.account", g.Rules.Account), attribute.String("simpoll.iccid", t.Card.ICCID))
		ends = append(ends, func(c *call, err error) {
			if failure := t.Card.Attempts[check].Failure; err == nil && failure.Count > 0 {
				err = errors.New(failure.Error)
			}
			if err != nil {
				span.SetStatus(codes.Error, card.CleanText(err.Error()))
			}
			span.SetAttributes(attribute.Int64("simpoll.permits", c.requests))
			span.End()
			about := func(line *zerolog.Event) {
				line.Str("iccid", t.Card.ICCID).Stringer("check", check).Str("request_id", tracing.RequestID(ctx))
			}
			g.runner.log.Debug().Func(about).Err(err).Msg("called the carrier for a request")
			if err != nil {
				g.runner.requestTrouble.NoteAbout(g.runner.life, err, about)
			}
		})
	}
	return func(c *call, err error) {
		for _, end := range ends {
			end(c, err)
		}
	}
}
