// Package audit is the log of who changed what. An entry is written before its
// change is tried, so that no crash can leave a change without one.
package audit

import (
	"context"
	"path"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/services/control/internal/access"
	"github.com/simpoll/simpoll/services/control/internal/db"
)

// Table holds the entries.
var Table = db.NewTable[*pb.AuditEntry]("tb_audit_entry", "id")

// Log writes the entries.
type Log struct{ Pool *pgxpool.Pool }

// Entry is that of a call under way. It is nil for a call that changes nothing.
type Entry struct {
	log    *Log
	id     int64
	field  protoreflect.Name
	target string
}

// Begin records a call, if its rule asks for that. After an error the call must not be made.
func (l *Log) Begin(ctx context.Context, method string, request proto.Message) (*Entry, error) {
	if upload, ok := request.(*pb.ImportCardsRequest); ok {
		request = upload.GetOptions()
	}
	entry := &Entry{log: l, field: access.Rules[method].Target}
	if entry.field == "" {
		return nil, nil
	}
	summary, err := summarize(request)
	if err != nil {
		return nil, err
	}
	entry.target = text(request, entry.field)
	if err := l.Pool.QueryRow(ctx, "INSERT INTO tb_audit_entry (actor, method, target, reason, request) VALUES ($1, $2, $3, $4, $5) RETURNING id",
		access.CallerOf(ctx).Name, path.Base(method), entry.target, text(request, "reason")+text(request, "note"), summary).Scan(&entry.id); err != nil {
		return nil, err
	}
	return entry, nil
}

// End drops the entry of a call that is known to have changed nothing, and otherwise takes a missing target from the reply.
func (e *Entry) End(ctx context.Context, reply proto.Message, outcome error) (err error) {
	if e == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if changedNothing(reply, outcome) {
		_, err = e.log.Pool.Exec(ctx, "DELETE FROM tb_audit_entry WHERE id = $1", e.id)
	} else if outcome == nil && e.target == "" && text(reply, e.field) != "" {
		_, err = e.log.Pool.Exec(ctx, "UPDATE tb_audit_entry SET target = $2 WHERE id = $1", e.id, text(reply, e.field))
	}
	return err
}

func changedNothing(reply proto.Message, outcome error) bool {
	if upload, ok := reply.(*pb.ImportCardsResponse); ok {
		return upload.GetResult() != nil && !upload.GetResult().GetApplied()
	}
	code := status.Code(outcome)
	return code == codes.InvalidArgument || code == codes.NotFound || code == codes.AlreadyExists ||
		code == codes.FailedPrecondition || code == codes.PermissionDenied
}

// Automatic records the commands of automatic stop, in the transaction that issues them.
func Automatic(ctx context.Context, tx pgx.Tx, commands []*pb.Command) error {
	methods := map[pb.CommandAction]string{
		pb.CommandAction_COMMAND_ACTION_STOP:   pb.CommandService_StopCard_FullMethodName,
		pb.CommandAction_COMMAND_ACTION_RESUME: pb.CommandService_ResumeCard_FullMethodName,
	}
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"tb_audit_entry"}, []string{"actor", "method", "target", "reason", "request"},
		pgx.CopyFromSlice(len(commands), func(i int) ([]any, error) {
			return []any{"automatic stop", path.Base(methods[commands[i].GetAction()]), commands[i].GetIccid(), commands[i].GetReason(), "{}"}, nil
		}))
	return err
}

// Prune deletes some of the entries that have passed a retention.
func (l *Log) Prune(ctx context.Context, retention time.Duration) error {
	_, err := l.Pool.Exec(ctx, `DELETE FROM tb_audit_entry WHERE id = ANY(ARRAY(
		SELECT id FROM tb_audit_entry WHERE at < now() - $1::interval ORDER BY at LIMIT 5000))`, retention)
	return err
}
