package dispatcher

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/libs/limiter"
	"github.com/simpoll/simpoll/libs/queue"
	"github.com/simpoll/simpoll/libs/worker"
	"github.com/simpoll/simpoll/services/dispatcher/internal/planner"
)

const (
	// A lease that NSQ loses blocks the line at the limiter until it expires, so it expires soon.
	pickupTime = 2 * time.Second
	retryAfter = 200 * time.Millisecond
	// A flood of requests would otherwise cost a survey each.
	satedRest = 10 * time.Millisecond
	turnLimit = 10 * time.Second
)

// A loop dispatches for one account, whenever this dispatcher holds its lock.
type loop struct {
	*dispatcher
	queue *queue.Queue
	log   zerolog.Logger
	bell  daemon.Bell
	// woken says that a script has rung the bell since the last turn.
	woken    atomic.Bool
	turnedAt atomic.Pointer[time.Time]
	// planner is nil while another dispatcher holds the lock.
	planner  *planner.Planner
	progress planner.Progress
}

func (d *dispatcher) runLoop(ctx context.Context, account *worker.Account) {
	l := &loop{dispatcher: d, queue: queue.New(d.Redis, account.ID), bell: daemon.NewBell()}
	l.log = d.Log.With().Str("account", account.ID).Logger()
	l.turnedAt.Store(new(time.Now()))
	d.loops.Store(account.ID, l)
	defer d.loops.CompareAndDelete(account.ID, l)
	defer l.unlock(ctx)

	trouble := daemon.NewTrouble(l.log, "dispatching")
	for {
		wait, err := l.turn(ctx)
		l.turnedAt.Store(new(time.Now()))
		if trouble.Note(ctx, err); err != nil {
			// A failed offer is withdrawn, which rings the bell: heeding it would spin.
			daemon.Sleep(ctx, retryAfter)
			wait = 0
		} else if l.planner != nil && l.planner.Sated() {
			daemon.Sleep(ctx, min(wait, satedRest))
			wait -= satedRest
		}
		// Idle loops wake together, a few at a time, which costs far less than one by one.
		if !l.bell.Wait(ctx, min(wait, time.Until(time.Now().Add(d.idle()).Truncate(d.idle()/16)))) {
			return
		}
	}
}

// turn surveys the account, makes the claims that its planner asks for, and says how long to wait.
func (l *loop) turn(ctx context.Context) (time.Duration, error) {
	// A claim that has been made must be offered, even at shutdown.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), turnLimit)
	defer cancel()
	if l.woken.Swap(false) && l.planner != nil && l.planner.Hunch() != nil {
		_ = l.offer(ctx, *l.planner.Hunch()) // The planned claim will fail too, and say why.
	}
	survey, err := l.queue.Survey(ctx, l.ID, l.config.Lease)
	if err != nil || survey.Dispatcher != l.ID {
		l.planner = nil
		if errors.Is(err, queue.ErrNotLoaded) {
			return time.Second, nil
		}
		return survey.LockLeft + time.Millisecond, err
	}
	if l.planner == nil {
		l.planner, l.progress = planner.New(&survey), planner.Progress{}
	}
	claims, wait := l.planner.Plan(&survey, int(l.executors.Load()))
	// Executors must hear of a change of health before the calls that it allows reach them.
	if err := l.note(ctx, &survey, survey.Stall); err != nil {
		return 0, err
	}
	for _, claim := range claims {
		if err = l.offer(ctx, claim); err != nil {
			return 0, errors.Join(err, l.note(ctx, &survey, card.CleanText(err.Error())))
		}
	}
	return wait, l.note(ctx, &survey, l.progress.Stall(&survey, len(claims) > 0))
}

// note publishes the account's health and stall, if they are not as the survey has them.
func (l *loop) note(ctx context.Context, survey *queue.Survey, stall string) error {
	health, known := l.planner.Health(), &survey.Limiter.Health
	if stall == survey.Stall && sameHealth(health, *known) {
		return nil
	}
	was, _ := known.State(survey.Rules)
	switch state, cause := health.State(survey.Rules); {
	case state == was:
	case cause != "":
		l.log.Warn().Msg(cause)
	default:
		l.log.Info().Msg("the carrier is healthy again")
	}
	*known, survey.Stall = health, stall
	return l.queue.Note(ctx, l.ID, health, stall)
}

func sameHealth(a, b limiter.Health) bool {
	return a.Trouble == b.Trouble && a.Rate == b.Rate && a.Since.Equal(b.Since) && a.CutAt.Equal(b.CutAt)
}

func (l *loop) offer(ctx context.Context, claim queue.Claim) error {
	if claim.Rank == limiter.Probe {
		sample, err := l.queue.Sample(ctx, claim.Bands)
		if err != nil {
			return err
		}
		claim = l.planner.Aim(claim, sample)
	}
	claim.Dispatcher, claim.Pickup = l.ID, pickupTime
	token := queue.NewToken()
	cards, err := l.queue.Claim(ctx, token, claim)
	if err == nil && cards > 0 {
		err = l.Publisher.Publish(ctx, l.queue.ID, &pb.Dispatch{Token: token, Cards: int32(cards)})
	}
	if err != nil {
		_ = l.queue.Withdraw(ctx, token) // Otherwise the lease expires.
	}
	return err
}

func (l *loop) unlock(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = l.queue.Unlock(ctx, queue.DispatcherLock, l.ID) // Otherwise it expires.
}
