package jobs

import (
	"context"
	"errors"
	"time"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/policy"
	"github.com/simpoll/simpoll/libs/queue"
	"github.com/simpoll/simpoll/services/control/internal/db"
	"github.com/simpoll/simpoll/services/control/internal/requests"
)

// A verdict is how far an item's checks have come. The final ones name the job's column that counts them.
type verdict string

const (
	waiting   verdict = "waiting"
	forgotten verdict = "forgotten"
	succeeded verdict = "succeeded"
	failed    verdict = "failed"
	skipped   verdict = "skipped"
)

// feedChecks counts the items whose checks have run, and requests more.
func (j *Jobs) feedChecks(ctx context.Context, job running, account string, room int) error {
	ended, lost, err := j.reviewChecks(ctx, job, account)
	if err != nil {
		return err
	}
	iccids, err := j.nextItems(ctx, job, account, room)
	if err != nil {
		return err
	}
	var batch []*requests.Request
	for _, iccid := range append(lost, iccids...) {
		batch = append(batch, &requests.Request{ICCID: iccid, Scene: policy.Scene{Checks: card.ChecksFromProto(job.GetChecks()), Bulk: true}})
	}
	if len(batch) > 0 {
		if err := j.requester.Record(ctx, batch); err != nil {
			return err
		}
	}
	var (
		requested []string
		times     []time.Time
	)
	for _, request := range batch {
		// A card that has moved gets its checks, but this job does not follow it.
		if request.Kept() && request.Rules.Account == account {
			requested, times = append(requested, request.ICCID), append(times, request.RecordedAt)
		} else {
			ended[skipped] = append(ended[skipped], request.ICCID)
		}
	}
	if requested != nil {
		_, err = j.store.Pool.Exec(ctx, `UPDATE tb_job_item i SET requested_at = given.at FROM unnest($3::text[], $4::timestamptz[]) AS given (iccid, at)
			WHERE job_id = $1 AND account = $2 AND i.iccid = ANY($3) AND i.iccid = given.iccid`, job.GetId(), account, requested, times)
	}
	for verdict, iccids := range ended {
		count := string(verdict)
		_, countErr := j.store.Pool.Exec(ctx, "WITH taken AS ("+takeItemsSQL+") UPDATE tb_job SET "+count+" = "+count+" + (SELECT count(*) FROM taken) WHERE id = $1",
			job.GetId(), account, iccids)
		err = errors.Join(err, countErr)
	}
	return err
}

// reviewChecks sorts the items that have been requested: those that have ended,
// and those whose request Redis has lost.
func (j *Jobs) reviewChecks(ctx context.Context, job running, account string) (ended map[verdict][]string, lost []string, err error) {
	items, err := db.Rows[struct {
		ICCID       string
		RequestedAt time.Time
	}](ctx, j.store.Pool, "SELECT iccid, requested_at FROM tb_job_item WHERE job_id = $1 AND account = $2 AND requested_at IS NOT NULL", job.GetId(), account)
	if err != nil {
		return nil, nil, err
	}
	iccids := make([]string, len(items))
	for i, item := range items {
		iccids[i] = item.ICCID
	}
	cards, err := j.schedule.Read(ctx, account, iccids)
	if err != nil && !errors.Is(err, queue.ErrNotLoaded) {
		return nil, nil, err
	}
	ended = map[verdict][]string{}
	checks := card.ChecksFromProto(job.GetChecks()) & j.schedule.Queue(account).Rules().Offered
	for _, item := range items {
		switch verdict := verdictOn(cards[item.ICCID], checks, item.RequestedAt); verdict {
		case waiting:
		case forgotten:
			lost = append(lost, item.ICCID)
		default:
			ended[verdict] = append(ended[verdict], item.ICCID)
		}
	}
	return ended, lost, nil
}

func verdictOn(c *card.Card, checks card.Checks, requestedAt time.Time) verdict {
	if c == nil || c.Disabled {
		return forgotten
	}
	result := succeeded
	for check := range checks.All() {
		switch attempt := c.Attempts[check]; {
		case attempt.StartedAt.Before(requestedAt) && c.Wants[check].RequestedAt.IsZero():
			return forgotten
		case attempt.StartedAt.Before(requestedAt):
			return waiting
		case attempt.Failure.Happened():
			result = failed
		}
	}
	return result
}
