package jobs

import (
	"context"
	"errors"
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/libs/queue"
	"github.com/simpoll/simpoll/services/control/internal/db"
	"github.com/simpoll/simpoll/services/control/internal/fleet"
)

const (
	feedEvery = 100 * time.Millisecond
	// window is how much of the quota a lane holds for jobs.
	window = 400 * time.Millisecond
)

// Run feeds the running jobs until ctx ends. Any number of replicas may.
func (j *Jobs) Run(ctx context.Context, trouble *daemon.Trouble) {
	for wait := time.Duration(0); j.started.Wait(ctx, wait); {
		jobs, err := j.running(ctx)
		if wait = feedEvery; len(jobs) == 0 {
			wait = time.Second
		}
		// Each job of an account has an equal part of its lane's window.
		sharing := map[lane]int{}
		for _, job := range jobs {
			for _, account := range job.accounts {
				sharing[job.lane(account)]++
			}
		}
		for _, job := range jobs {
			for _, account := range job.accounts {
				err = errors.Join(err, j.feed(ctx, job, account, sharing[job.lane(account)]))
			}
		}
		if len(jobs) > 0 {
			_, finishErr := j.store.Pool.Exec(ctx, "UPDATE tb_job SET state = $1, finished_at = now() WHERE finished_at IS NULL AND succeeded + failed + skipped >= total",
				pb.JobState_JOB_STATE_DONE.String())
			err = errors.Join(err, finishErr)
		}
		trouble.Note(ctx, err)
	}
}

type lane struct {
	account string
	card.Lane
}

func (r running) lane(account string) lane {
	if r.GetKind() == pb.JobKind_JOB_KIND_COMMAND {
		return lane{account, card.CommandLane}
	}
	return lane{account, card.PriorityLane}
}

func (j *Jobs) feed(ctx context.Context, job running, account string, sharing int) error {
	snapshot := j.store.Catalog.Current()
	room := fleet.ChunkCards
	// A job that can only fail is not held back.
	doomed := job.GetCreatedAt().AsTime().Before(snapshot.ModeChangedAt) || snapshot.Account(account) == nil ||
		job.GetKind() == pb.JobKind_JOB_KIND_COMMAND && job.order.Deadline.Before(time.Now())
	if !doomed {
		var err error
		if room, err = j.room(ctx, job.lane(account)); err != nil {
			return err
		}
		room = (room + sharing - 1) / sharing
	}
	if job.GetKind() == pb.JobKind_JOB_KIND_CHECK {
		return j.feedChecks(ctx, job, account, room)
	}
	return j.feedCommands(ctx, job, account, room)
}

// room is how many more cards a lane can take.
func (j *Jobs) room(ctx context.Context, l lane) (int, error) {
	survey, err := j.schedule.Queue(l.account).Look(ctx)
	if errors.Is(err, queue.ErrNotLoaded) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	rules := survey.Rules
	room := max(int(survey.Limiter.Health.RateInForce(rules)*window.Seconds()), 2)
	if l.Lane == card.PriorityLane {
		// The quotas' reserve is for business requests.
		if _, routine := survey.Limiter.QuotaLeft(rules, survey.Now); !routine {
			return 0, nil
		}
		room *= rules.GroupSize()
	}
	room = min(room, 2*fleet.ChunkCards)
	for _, band := range survey.Bands {
		if band.Head.Band.Lane() == l.Lane {
			room -= band.Due - band.Ahead
		}
	}
	return min(max(room, 0), fleet.ChunkCards), nil
}

func (j *Jobs) nextItems(ctx context.Context, job running, account string, n int) ([]string, error) {
	if n == 0 {
		return nil, nil
	}
	return db.Column[string](ctx, j.store.Pool,
		"SELECT iccid FROM tb_job_item WHERE job_id = $1 AND account = $2 AND requested_at IS NULL ORDER BY iccid LIMIT $3", job.GetId(), account, n)
}

const takeItemsSQL = "DELETE FROM tb_job_item WHERE job_id = $1 AND account = $2 AND iccid = ANY($3) RETURNING iccid"

// feedCommands turns items into commands, decided when the job was. So a later single command still wins.
func (j *Jobs) feedCommands(ctx context.Context, job running, account string, room int) error {
	iccids, err := j.nextItems(ctx, job, account, room)
	if err != nil || len(iccids) == 0 {
		return err
	}
	return j.store.Write(ctx, fleet.Scope{Accounts: []string{account}, ICCIDs: iccids}, func(tx *fleet.Tx) error {
		taken, err := db.Column[string](ctx, tx, takeItemsSQL, job.GetId(), account, iccids)
		if err != nil {
			return err
		}
		var cards []*fleet.Card
		for _, iccid := range taken {
			if c := tx.Card(iccid); c != nil {
				cards = append(cards, c)
			}
		}
		tx.CountInJob(job.GetId(), card.Cancelled, len(taken)-len(cards))
		if job.GetCreatedAt().AsTime().Before(tx.Catalog.ModeChangedAt) {
			tx.Reject(job.order, fleet.ErrLegacy, cards...)
			return nil
		}
		_, err = tx.Issue(ctx, job.order, cards...)
		return err
	})
}
