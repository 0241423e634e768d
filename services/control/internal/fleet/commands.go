package fleet

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/policy"
	"github.com/simpoll/simpoll/services/control/internal/catalog"
	"github.com/simpoll/simpoll/services/control/internal/fault"
)

// ErrLegacy is the error of the commands that a switch of mode ends.
var ErrLegacy = errors.New("the scheduler was switched to legacy mode")

// NewID makes an id that sorts by time, and is not used again after a restore.
func NewID() string { return uuid.Must(uuid.NewV7()).String() }

// Order is a decision to stop or resume cards.
type Order struct {
	Action                   card.Action
	Reason, RequestID, JobID string
	Automatic                bool
	DecidedAt, Deadline      time.Time
}

// Prepare refuses an order that cannot be taken now, and fills in its times.
func (o *Order) Prepare(s *catalog.Snapshot, now time.Time) error {
	switch {
	case s.Settings.Legacy:
		return fault.Refused("the scheduler is in legacy mode, and takes no commands")
	case !s.Settings.CommandsEnabled:
		return fault.Refused("polling.stop_resume.queue_enabled is false")
	case o.DecidedAt.After(now.Add(clockSkew)):
		return fault.Invalid("decided_at", "is in the future")
	case !o.Deadline.IsZero() && !o.Deadline.After(now):
		return fault.Invalid("deadline", "has passed")
	}
	// A time a little ahead would beat the decisions that arrive just after.
	if o.DecidedAt = card.Sooner(o.DecidedAt, now); o.Deadline.IsZero() {
		o.Deadline = now.Add(s.Settings.CommandDeadline)
	}
	return nil
}

// Issue gives each card a command. One decided before the card's latest is superseded at once.
func (tx *Tx) Issue(ctx context.Context, order Order, cards ...*Card) ([]*pb.Command, error) {
	outdated, err := tx.decidedSince(ctx, order.DecidedAt, cards)
	if err != nil {
		return nil, err
	}
	commands := make([]*pb.Command, len(cards))
	for i, c := range cards {
		command := tx.newCommand(c, order)
		commands[i] = command
		switch account := tx.Catalog.Account(c.Account); {
		case outdated[c.ICCID]:
			tx.finish(c, command, card.Superseded, "")
		case account == nil || !account.Spec.Commands:
			tx.finish(c, command, card.Failed, "the card's account cannot stop or resume cards")
		case !order.Deadline.After(tx.Now):
			tx.finish(c, command, card.Failed, policy.DeadlinePassed)
		default:
			if c.Open != nil {
				tx.EndCommand(c, card.Superseded, c.Open.GetError())
			}
			c.Open, c.Command.ID = command, command.GetId()
			if !order.Automatic {
				c.overrule()
			}
		}
	}
	return commands, nil
}

// Reject records, for each card, a command that has failed before it could be issued.
func (tx *Tx) Reject(order Order, cause error, cards ...*Card) {
	for _, c := range cards {
		tx.finish(c, tx.newCommand(c, order), card.Failed, cause.Error())
	}
}

func (tx *Tx) newCommand(c *Card, order Order) *pb.Command {
	command := &pb.Command{
		Id: NewID(), Iccid: c.ICCID, Account: c.Account, Action: pb.CommandAction(order.Action), State: pb.CommandState(card.Pending),
		Reason: order.Reason, RequestId: order.RequestID, JobId: order.JobID, Automatic: order.Automatic,
		DecidedAt: card.Timestamp(order.DecidedAt), Deadline: card.Timestamp(order.Deadline), CreatedAt: card.Timestamp(tx.Now),
	}
	tx.commands[command.GetId()] = command
	return command
}

// decidedSince finds the cards for which a user has decided later. Automatic stop's decisions never outrank a user's.
func (tx *Tx) decidedSince(ctx context.Context, at time.Time, cards []*Card) (map[string]bool, error) {
	iccids := make([]string, len(cards))
	for i, c := range cards {
		iccids[i] = c.ICCID
	}
	var iccid string
	found := map[string]bool{}
	rows, _ := tx.Query(ctx, "SELECT iccid FROM tb_card_command WHERE iccid = ANY($1) AND decided_at > $2 AND NOT automatic AND state <> $3",
		iccids, at, pb.CommandState_COMMAND_STATE_CANCELLED.String())
	_, err := pgx.ForEachRow(rows, []any{&iccid}, func() error {
		found[iccid] = true
		return nil
	})
	return found, err
}

// EndCommand ends a card's open command.
func (tx *Tx) EndCommand(c *Card, state card.CommandState, cause string) {
	command := c.Open
	if state == card.Superseded {
		tx.doubt(c)
	}
	if command.GetAutomatic() {
		c.endAutomatic(command, state, tx.Now)
	}
	c.Open, c.Command.ID = nil, ""
	tx.finish(c, command, state, cause)
}

// doubt assumes that the open command is being sent just now. Redis knows
// better, and this counts only where Redis has lost what it knew.
func (tx *Tx) doubt(c *Card) {
	if rules := tx.Rules(c); rules != nil {
		c.Control.Unsettled[c.Open.GetAction()] = tx.Now.Add(rules.LandingTime())
	}
}

// recallCommands reminds cards that were deleted, and are added again, of the sends that may still land.
func (tx *Tx) recallCommands(ctx context.Context, tombstones []Tombstone) error {
	var iccids []string
	for _, tombstone := range tombstones {
		if tx.cards[tombstone.ICCID].before == nil {
			iccids = append(iccids, tombstone.ICCID)
		}
	}
	if iccids == nil {
		return nil
	}
	commands, err := Commands.Select(ctx, tx, "WHERE iccid = ANY($1)", iccids)
	for _, command := range commands {
		if account := tx.Catalog.Account(command.GetAccount()); account != nil {
			until := &tx.Card(command.GetIccid()).Control.Unsettled[command.GetAction()]
			*until = card.Later(*until, command.GetFinishedAt().AsTime().Add(account.Rules.LandingTime()))
		}
	}
	return err
}

func (tx *Tx) finish(c *Card, command *pb.Command, state card.CommandState, cause string) {
	command.State, command.Error, command.FinishedAt = pb.CommandState(state), cause, card.Timestamp(tx.Now)
	tx.commands[command.GetId()] = command
	tx.emit(c, pb.EventType_EVENT_TYPE_COMMAND_FINISHED, tx.Now, &pb.Event{Command: proto.CloneOf(command)})
	if job := command.GetJobId(); job != "" {
		tx.CountInJob(job, state, 1)
	}
}

func (tx *Tx) followCommand(c *Card, reported *card.Command) {
	command := c.Open
	if command == nil || command.GetId() != reported.ID {
		return
	}
	command.Sends = int32(reported.Sends)
	if !reported.State.Open() {
		tx.EndCommand(c, reported.State, reported.Error)
		return
	}
	command.State, command.Error = pb.CommandState(reported.State), reported.Error
	tx.commands[command.GetId()] = command
}

// followControl takes what is newer of a card's memory of commands. protected says that the report has a newer protect check.
func (tx *Tx) followControl(c *Card, report *card.Card, protected bool) {
	mine, theirs := &c.Control, &report.Control
	if !theirs.LastSentAt.IsZero() && !theirs.LastSentAt.Before(mine.LastSentAt) {
		mine.LastSentAt, mine.Unsettled = theirs.LastSentAt, theirs.Unsettled
	}
	mine.AbsorbConfirmation(theirs)
	if !protected || !theirs.ConfirmedAt.Equal(mine.ConfirmedAt) || theirs.Drifted == mine.Drifted {
		return
	}
	if mine.Drifted = theirs.Drifted; mine.Drifted {
		tx.emit(c, pb.EventType_EVENT_TYPE_DRIFT_DETECTED, tx.readAt(c, card.CheckProtect), &pb.Event{
			Old: &pb.CardValues{Status: new(pb.CardStatus(mine.Confirmed.Goal()))},
			New: report.Values.Proto(card.ChecksOf(card.CheckStatus), time.Time{}),
		})
	}
}

type jobProgress struct{ succeeded, failed, skipped int }

// CountInJob counts some of a job's cards as ended in a state.
func (tx *Tx) CountInJob(job string, state card.CommandState, cards int) {
	progress := tx.jobs[job]
	if progress == nil {
		progress = &jobProgress{}
		tx.jobs[job] = progress
	}
	switch state {
	case card.Confirmed:
		progress.succeeded += cards
	case card.Failed:
		progress.failed += cards
	default:
		progress.skipped += cards
	}
}

func (tx *Tx) queueJobProgress(batch *pgx.Batch) {
	for _, id := range slices.Sorted(maps.Keys(tx.jobs)) {
		p := tx.jobs[id]
		batch.Queue("UPDATE tb_job SET succeeded = succeeded + $2, failed = failed + $3, skipped = skipped + $4 WHERE id = $1",
			id, p.succeeded, p.failed, p.skipped)
	}
}
