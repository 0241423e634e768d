package runner

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptrace"
	"time"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/libs/limiter"
	"github.com/simpoll/simpoll/libs/tokenstore"
)

// A call is one Read or Send of a connector, which may make several requests,
// one after another. Each takes its slot, then its connection, then its permit.
type call struct {
	group *group
	// notAfter, if set, is the last moment at which a request may go out.
	notAfter time.Time

	// timeout ends the call. It stands still during waits for a slot or a permit.
	timeout *time.Timer
	abort   context.CancelCauseFunc
	// waitEnds is the deadline of the wait under way.
	waitEnds time.Time

	credentialsVersion int64
	// startedAt is when the first request went out, or else when the call began.
	startedAt time.Time
	requests  int64
	// denied is why a request got no permit, and interrupted says that simpoll itself cut the call short.
	denied      error
	interrupted bool
}

type callKey struct{}

var (
	errStepTimeout = errors.New("the carrier did not answer in time")
	errNoCall      = errors.New("a connector made a request without the context that it was given")
)

func (g *group) newCall() *call { return &call{group: g, startedAt: g.now()} }

func callIn(ctx context.Context) (*call, error) {
	if c, ok := ctx.Value(callKey{}).(*call); ok {
		return c, nil
	}
	return nil, errNoCall
}

// run lends the account's client to use.
func (c *call) run(use func(context.Context, carrier.Client) error) (err error) {
	g := c.group
	client, err := g.runner.currentClient()
	if err != nil {
		return err
	}
	c.credentialsVersion = client.version
	ctx, abort := context.WithCancelCause(g.ctx)
	c.abort, c.timeout = abort, time.AfterFunc(g.Rules.StepTimeout, func() { abort(errStepTimeout) })
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the connector panicked: %v", cause)
		}
		if err == nil {
			c.denied = nil
		} else if cause := context.Cause(ctx); cause != nil {
			timedOut := errors.Is(cause, errStepTimeout) || errors.Is(cause, errTaskTimeout) && c.requests > 0
			err, c.interrupted = cause, !timedOut
		} else {
			c.interrupted = errors.Is(err, tokenstore.ErrUnreachable)
		}
		c.timeout.Stop()
		abort(nil)
	}()
	return use(context.WithValue(ctx, callKey{}, c), client)
}

// wait runs a wait that is no fault of the carrier's, with the timeout stopped.
// One that ends with errHungUp is taken up again by the next, until the same deadline.
func (c *call) wait(until func(deadline time.Time) error) error {
	rules := c.group.Rules
	c.timeout.Stop()
	if c.waitEnds.IsZero() {
		c.waitEnds = card.Sooner(time.Now().Add(rules.PermitWait()), c.notAfter)
	}
	err := until(c.waitEnds)
	if err == nil {
		c.waitEnds = time.Time{}
	} else if !errors.Is(err, errHungUp) {
		c.denied = err
		c.abort(err)
		return err
	}
	c.timeout.Reset(rules.StepTimeout)
	return err
}

// takeSlot waits for a slot if the account caps simultaneous calls, and keeps it until free is called.
func (c *call) takeSlot(ctx context.Context) (free func(), err error) {
	g, r := c.group, c.group.runner
	if g.Rules.MaxConcurrent == 0 {
		return func() {}, nil
	}
	var id string
	if err := c.wait(func(deadline time.Time) (err error) {
		id, err = r.limiter.TakeSlot(ctx, g.Rank, deadline, r.settings.Lease)
		return err
	}); err != nil {
		return nil, err
	}
	renewing, stop := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		// Were Redis away, the task's lease would end the call.
		for daemon.Sleep(renewing, r.settings.Renewal()) {
			_, _ = r.limiter.HoldSlot(context.WithoutCancel(renewing), id, g.Rank, r.settings.Lease)
		}
	}()
	return func() {
		stop()
		<-stopped
		r.redisTrouble.Note(r.life, r.limiter.FreeSlot(ctx, id))
	}, nil
}

// takePermit returns nil when a request may go out, at once, on its connection if it has one.
func (c *call) takePermit(ctx context.Context, conn *httptrace.GotConnInfo) error {
	g, r := c.group, c.group.runner
	var waited time.Duration
	// A command's deadline is checked, and a later request's timeout begun anew, only by waiting.
	if !c.notAfter.IsZero() || c.requests > 0 || ctx.Err() != nil || !r.limiter.Take() {
		began := time.Now()
		waiting, stop := untilHungUp(ctx, conn)
		defer stop()
		if err := c.wait(func(deadline time.Time) error { return r.limiter.Wait(waiting, g.Rank, deadline) }); err != nil {
			return err
		}
		waited = time.Since(began)
	}
	r.meters.permitWait.Observe(waited.Seconds())
	if g.Rank != limiter.External { // A test of the account belongs to no lane.
		r.limiter.CountCall(g.Lane, g.start())
	}
	if c.requests++; c.requests == 1 {
		c.startedAt = g.now()
	}
	return nil
}

// underPermit is carrier.Env's Call.
func underPermit(ctx context.Context, request func() error) error {
	c, err := callIn(ctx)
	if err != nil {
		return err
	}
	free, err := c.takeSlot(ctx)
	if err != nil {
		return err
	}
	defer free()
	if err := c.takePermit(ctx, nil); err != nil {
		return err
	}
	return request()
}
