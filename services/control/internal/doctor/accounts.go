package doctor

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/libs/queue"
	"github.com/simpoll/simpoll/services/control/internal/catalog"
	"github.com/simpoll/simpoll/services/control/internal/fleet"
)

const (
	sampleCards = 100
	// The feed and the journal are always a moment behind. These are more than a moment.
	feedPatience, journalPatience = 2 * time.Second, 10 * time.Second
)

func (e *exam) accounts(ctx context.Context, snapshot *catalog.Snapshot, stats []*pb.AccountStats, redisRoundTrip time.Duration) {
	var all errgroup.Group
	all.SetLimit(4)
	exams, patientUntil := make([]*exam, len(stats)), time.Now().Add(feedPatience)
	for i, s := range stats {
		own := &exam{Schedule: e.Schedule, account: s.GetAccount()}
		exams[i] = own
		if account := snapshot.Account(s.GetAccount()); account != nil {
			all.Go(func() error {
				own.state(s)
				own.accountSettings(account, s, redisRoundTrip)
				if err := own.stores(ctx, account, patientUntil); err != nil {
					own.unexamined("stores", err)
				}
				return nil
			})
		}
	}
	_ = all.Wait() // Errors have become findings.
	for _, own := range exams {
		e.findings = append(e.findings, own.findings...)
	}
}

func (e *exam) state(stats *pb.AccountStats) {
	const subject = "state"
	test := "simpoll accounts test " + e.account + " --iccid ICCID"
	switch cause := stats.GetCause(); stats.GetState() {
	case pb.AccountState_ACCOUNT_STATE_HEALTHY:
		e.ok(subject, "healthy")
	case pb.AccountState_ACCOUNT_STATE_MAINTENANCE, pb.AccountState_ACCOUNT_STATE_LEGACY:
		e.ok(subject, "%s", cause)
	case pb.AccountState_ACCOUNT_STATE_LOADING:
		e.warn(subject, "Wait. If it does not end, see control's log.", "%s", cause)
	case pb.AccountState_ACCOUNT_STATE_PAUSED:
		e.warn(subject, "To poll it again, run: simpoll accounts resume "+e.account, "%s", cause)
	case pb.AccountState_ACCOUNT_STATE_THROTTLED:
		e.warn(subject, "Lower qps to what the carrier allows, and have other systems on the account use AcquirePermit.", "%s", cause)
	case pb.AccountState_ACCOUNT_STATE_QUOTA_SPENT:
		e.warn(subject, "Wait for the next day or month, or raise the quota.", "%s", cause)
	case pb.AccountState_ACCOUNT_STATE_CREDENTIALS_REFUSED:
		e.fail(subject, "Update the credentials. To try new ones first, run: "+test+" --credentials-file FILE", "%s", cause)
	case pb.AccountState_ACCOUNT_STATE_BREAKER_OPEN:
		e.fail(subject, "Polling resumes when the carrier answers. To see its fault, run: "+test, "%s", cause)
	default:
		e.fail(subject, "See the log and /readyz of the part that is named.", "%s", cause)
	}
}

// A tally is what PostgreSQL has of an account, at one moment.
type tally struct{ revision, cards int64 }

func (e *exam) tally(ctx context.Context) (t tally, err error) {
	err = e.Pool.QueryRow(ctx, "SELECT revision, (SELECT coalesce(sum(cards), 0) FROM tb_card_count WHERE account = $1) FROM tb_account_feed WHERE account = $1",
		e.account).Scan(&t.revision, &t.cards)
	return t, err
}

// stores compares Redis with PostgreSQL.
func (e *exam) stores(ctx context.Context, account *catalog.Account, patientUntil time.Time) error {
	const subject, wait = "stores", "Control catches up by itself. If the figure does not fall, see its log."
	stored, err := e.tally(ctx)
	if err != nil {
		return err
	}
	q := e.Queue(e.account)
	head, err := q.Head(ctx)
	fed := func() bool { return head.Epoch == account.Ruleset.Epoch && head.Revision >= stored.revision }
	for err == nil && !fed() && time.Now().Before(patientUntil) && daemon.Sleep(ctx, 100*time.Millisecond) {
		head, err = q.Head(ctx)
	}
	switch {
	case err != nil:
		return err
	case head.Epoch != account.Ruleset.Epoch:
		e.warn(subject, wait, "Redis has yet to load its %d cards", stored.cards)
		return nil
	case !fed():
		e.warn(subject, wait, "Redis is %d changes behind PostgreSQL", stored.revision-head.Revision)
		return nil
	}
	if lag := head.Now.Sub(head.OldestResult); !head.OldestResult.IsZero() && lag > journalPatience {
		e.warn("journal", wait, "results have waited %v for PostgreSQL", lag.Round(time.Second))
	}

	difference, err := e.compare(ctx, q, head, stored)
	after, afterErr := e.tally(ctx)
	switch {
	case err != nil || afterErr != nil:
		return cmp.Or(err, afterErr)
	case after != stored:
		e.ok(subject, "Redis keeps up; cards are changing, so they were not compared")
	case difference != "":
		e.fail(subject, fmt.Sprintf("Have control load the account again, which drops its pending requests: redis-cli HDEL '%s' epoch", q.Key("meta")), "%s", difference)
	default:
		e.ok(subject, "both have %d cards at revision %d, and a sample agrees", stored.cards, stored.revision)
	}
	return nil
}

// compare words the first difference. It means something only if no card has changed meanwhile.
func (e *exam) compare(ctx context.Context, q *queue.Queue, head *queue.Head, stored tally) (string, error) {
	survey, err := q.Look(ctx)
	if err != nil {
		return "", err
	}
	if head.Revision != stored.revision || int64(survey.Cards) != stored.cards {
		return fmt.Sprintf("PostgreSQL has %d cards at revision %d, but Redis %d at %d", stored.cards, stored.revision, survey.Cards, head.Revision), nil
	}
	from := rand.Int64N(stored.revision + 1)
	var sample []*fleet.Card
	for _, side := range []string{">= $2 ORDER BY revision", "< $2 ORDER BY revision DESC"} {
		cards, err := fleet.Select(ctx, e.Pool, "WHERE account = $1 AND revision "+side+" LIMIT $3", e.account, from, sampleCards/2)
		if err != nil {
			return "", err
		}
		sample = append(sample, cards...)
	}
	iccids := make([]string, len(sample))
	for i, c := range sample {
		iccids[i] = c.ICCID
	}
	live, err := e.Read(ctx, e.account, iccids)
	for _, c := range sample {
		if l := live[c.ICCID]; l == nil || l.Revision != c.Revision {
			return fmt.Sprintf("card %s is missing from Redis, or is not as PostgreSQL has it", c.ICCID), err
		}
	}
	return "", err
}
