// Package jobs checks, stops and resumes cards in bulk. A job's cards are stored
// before it is acknowledged, and then fed to a lane a little at a time, so that
// other work in the lane never waits behind all of them.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/libs/queue"
	"github.com/simpoll/simpoll/services/control/internal/db"
	"github.com/simpoll/simpoll/services/control/internal/fault"
	"github.com/simpoll/simpoll/services/control/internal/fleet"
	"github.com/simpoll/simpoll/services/control/internal/requests"
	"github.com/simpoll/simpoll/services/control/internal/schedule"
)

// Table holds the jobs.
var Table = db.NewTable[*pb.Job]("tb_job", "id")

// Jobs starts, runs and cancels jobs.
type Jobs struct {
	store     *fleet.Store
	schedule  *schedule.Schedule
	requester *requests.Requester
	started   daemon.Bell
}

// New makes a Jobs.
func New(store *fleet.Store, schedule *schedule.Schedule, requester *requests.Requester) *Jobs {
	return &Jobs{store: store, schedule: schedule, requester: requester, started: daemon.NewBell()}
}

// Selection is a job's cards: those listed, or else those that a filter picks.
type Selection struct {
	ICCIDs []string
	Filter *pb.CardFilter
}

// Get finds a job.
func (j *Jobs) Get(ctx context.Context, id string) (*pb.Job, error) {
	return Table.Get(ctx, j.store.Pool, fault.NotFound("job", id), "WHERE id = $1", id)
}

// StartChecks starts a job that requests checks. Unknown cards count as skipped.
func (j *Jobs) StartChecks(ctx context.Context, checks card.Checks, cards Selection) (*pb.Job, error) {
	return j.start(ctx, &pb.Job{Kind: pb.JobKind_JOB_KIND_CHECK, Checks: checks.Proto()}, nil, cards)
}

// StartCommands starts a job that stops or resumes cards, unless its request id has started one already.
func (j *Jobs) StartCommands(ctx context.Context, order fleet.Order, cards Selection) (*pb.Job, error) {
	return j.start(ctx, &pb.Job{Kind: pb.JobKind_JOB_KIND_COMMAND, Action: pb.CommandAction(order.Action), Reason: order.Reason}, &order, cards)
}

var errNoEarlier = errors.New("the request id is new")

func (j *Jobs) start(ctx context.Context, job *pb.Job, order *fleet.Order, cards Selection) (*pb.Job, error) {
	snapshot, err := j.store.Catalog.Fresh(ctx)
	if err != nil {
		return nil, err
	}
	if err := snapshot.CheckAccount("filter.account", cards.Filter.GetAccount()); err != nil {
		return nil, err
	}
	if order == nil && snapshot.Settings.Legacy {
		return nil, fault.Refused("the scheduler is in legacy mode, and checks no cards")
	}
	job.Id, job.State = fleet.NewID(), pb.JobState_JOB_STATE_RUNNING
	err = db.Begin(ctx, j.store.Pool, func(tx pgx.Tx) error {
		var now time.Time
		if err := tx.QueryRow(ctx, "SELECT clock_timestamp()").Scan(&now); err != nil {
			return err
		}
		job.CreatedAt = card.Timestamp(now)
		terms := fleet.Order{}
		if order != nil {
			earlier, err := earlierJob(ctx, tx, order)
			if !errors.Is(err, errNoEarlier) {
				job = earlier
				return err
			}
			terms = *order
			if err := terms.Prepare(snapshot, now); err != nil {
				return err
			}
		}
		return insert(ctx, tx, job, terms, cards)
	})
	j.started.Ring()
	return job, err
}

func earlierJob(ctx context.Context, tx pgx.Tx, order *fleet.Order) (*pb.Job, error) {
	if order.RequestID == "" {
		return nil, errNoEarlier
	}
	// A retry may come while the first request is still being stored.
	if _, err := tx.Exec(ctx, "SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", order.RequestID); err != nil {
		return nil, err
	}
	job, err := Table.Get(ctx, tx, errNoEarlier, "WHERE request_id = $1", order.RequestID)
	if err == nil && card.Action(job.GetAction()) != order.Action {
		return nil, fault.Invalid("request_id", "was used for job %s, which is a %s", job.GetId(), card.Action(job.GetAction()))
	}
	return job, err
}

func insert(ctx context.Context, tx pgx.Tx, job *pb.Job, order fleet.Order, cards Selection) error {
	where := &db.Where{Args: []any{job.GetId()}}
	where.If(cards.Filter == nil, "iccid = ANY(?)", cards.ICCIDs)
	fleet.Filter(where, cards.Filter.GetAccount(), cards.Filter.GetStatus(), cards.Filter.GetCategory())
	var accounts []string
	if err := tx.QueryRow(ctx, `WITH items AS (INSERT INTO tb_job_item SELECT $1, account, iccid FROM tb_iot_card `+where.String()+` RETURNING account),
		counts AS (SELECT account, count(*) AS cards FROM items GROUP BY account)
		SELECT coalesce(sum(cards), 0), coalesce(array_agg(account), '{}') FROM counts`, where.Args...).Scan(&job.Total, &accounts); err != nil {
		return err
	}
	if listed := int64(len(slices.Compact(slices.Sorted(slices.Values(cards.ICCIDs))))); listed > job.GetTotal() {
		if job.GetKind() == pb.JobKind_JOB_KIND_COMMAND {
			return unknownCard(ctx, tx, cards.ICCIDs, listed-job.GetTotal())
		}
		job.Total, job.Skipped = listed, listed-job.GetTotal()
	}
	if err := Table.Put(ctx, tx, job); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, "UPDATE tb_job SET request_id = nullif($2, ''), decided_at = $3, deadline = $4, accounts = $5 WHERE id = $1",
		job.GetId(), order.RequestID, order.DecidedAt, order.Deadline, accounts)
	return err
}

// unknownCard refuses a list of cards to stop or resume, rather than leave some quietly as they are.
func unknownCard(ctx context.Context, tx pgx.Tx, iccids []string, unknown int64) error {
	var index int
	if err := tx.QueryRow(ctx, `SELECT coalesce(min(n), 1) - 1 FROM unnest($1::text[]) WITH ORDINALITY AS given (iccid, n)
		WHERE NOT EXISTS (SELECT FROM tb_iot_card c WHERE c.iccid = given.iccid COLLATE "C")`, iccids).Scan(&index); err != nil {
		return err
	}
	return fault.Invalid(fmt.Sprintf("iccids[%d]", index), "there is no card %s (%d of the list are unknown)", iccids[index], unknown)
}

// Cancel drops a job's cards that it has not come to, and cancels its unsent commands.
func (j *Jobs) Cancel(ctx context.Context, id string) (*pb.Job, error) {
	if _, err := j.store.Pool.Exec(ctx, `WITH dropped AS (DELETE FROM tb_job_item WHERE job_id = $1 RETURNING 1)
		UPDATE tb_job SET state = $2, finished_at = coalesce(finished_at, now()), skipped = skipped + (SELECT count(*) FROM dropped)
		WHERE id = $1 AND state <> $3`, id, pb.JobState_JOB_STATE_CANCELLED.String(), pb.JobState_JOB_STATE_DONE.String()); err != nil {
		return nil, err
	}
	open, err := fleet.Commands.Select(ctx, j.store.Pool, "WHERE job_id = $1 AND finished_at IS NULL", id)
	for some := range slices.Chunk(open, fleet.ChunkCards) {
		err = errors.Join(err, j.CancelCommands(ctx, some...))
	}
	if err != nil {
		return nil, err
	}
	return j.Get(ctx, id)
}

// CancelCommands cancels those of some commands that have not been sent. Redis
// decides, because that is where an executor marks a send before making it.
func (j *Jobs) CancelCommands(ctx context.Context, commands ...*pb.Command) error {
	type attempt struct {
		id        string
		cancelled bool
	}
	var scope fleet.Scope
	attempts := map[string]*attempt{}
	for _, command := range commands {
		scope.ICCIDs, attempts[command.GetIccid()] = append(scope.ICCIDs, command.GetIccid()), &attempt{id: command.GetId()}
	}
	if err := j.schedule.EditAll(ctx, scope.ICCIDs, func(d *queue.Draft) {
		command, a := &d.Card.Command, attempts[d.Card.ICCID]
		if command.ID == a.id && command.State == card.Pending {
			command.State, d.Journal = card.Cancelled, true
		}
		a.cancelled = command.ID == a.id && command.State == card.Cancelled
	}); err != nil {
		return err
	}
	return j.store.Write(ctx, scope, func(tx *fleet.Tx) error {
		for iccid, a := range attempts {
			if c := tx.Card(iccid); a.cancelled && c != nil && c.Open.GetId() == a.id {
				tx.EndCommand(c, card.Cancelled, "")
			}
		}
		return nil
	})
}

// A running job is what feeding one needs.
type running struct {
	*pb.Job
	order    fleet.Order
	accounts []string
}

func (j *Jobs) running(ctx context.Context) ([]running, error) {
	jobs, err := Table.Select(ctx, j.store.Pool, "WHERE finished_at IS NULL ORDER BY id")
	if err != nil {
		return nil, err
	}
	all := make([]running, len(jobs))
	for i, job := range jobs {
		var decidedAt, deadline pgtype.Timestamptz
		if err := j.store.Pool.QueryRow(ctx, "SELECT decided_at, deadline, accounts FROM tb_job WHERE id = $1", job.GetId()).
			Scan(&decidedAt, &deadline, &all[i].accounts); err != nil {
			return nil, err
		}
		all[i].Job = job
		all[i].order = fleet.Order{
			Action: card.Action(job.GetAction()), Reason: job.GetReason(), JobID: job.GetId(), DecidedAt: decidedAt.Time, Deadline: deadline.Time,
		}
	}
	return all, nil
}
