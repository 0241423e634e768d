// Package doctor examines the installation, and says what to do about what it finds. It changes nothing.
package doctor

import (
	"context"
	"fmt"
	"sync"
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/services/control/internal/schedule"
)

// The limits on looking at one store, and on the whole examination.
const storeTimeout, examTimeout = 4 * time.Second, 20 * time.Second

// Stats gives the polling stats.
type Stats func(context.Context, *pb.GetPollingStatsRequest) (*pb.PollingStats, error)

// An exam gathers the findings on the installation, or on one account.
type exam struct {
	*schedule.Schedule
	account string

	mu       sync.Mutex
	findings []*pb.Finding
}

// Diagnose looks at all that it can reach.
func Diagnose(ctx context.Context, s *schedule.Schedule, stats Stats) *pb.Diagnosis {
	ctx, cancel := context.WithTimeout(ctx, examTimeout)
	defer cancel()
	e := &exam{Schedule: s}
	postgresWorks := e.postgres(ctx)
	roundTrip, redisWorks := e.redis(ctx)
	if redisWorks {
		e.heartbeats(ctx)
	}
	if postgresWorks {
		e.contents(ctx, stats, roundTrip, redisWorks)
	}
	diagnosis := &pb.Diagnosis{Findings: e.findings}
	for _, finding := range e.findings {
		diagnosis.Severity = max(diagnosis.GetSeverity(), finding.GetSeverity())
	}
	return diagnosis
}

func (e *exam) contents(ctx context.Context, stats Stats, roundTrip time.Duration, redisWorks bool) {
	snapshot, err := e.Catalog.Fresh(ctx)
	if err != nil {
		e.fail("postgres.schema", "If control has just started, it is migrating: wait. Otherwise see its log.", "the configuration cannot be read: %v", err)
		return
	}
	e.settings(snapshot)
	e.webhooks(ctx)
	if !redisWorks {
		return
	}
	all, err := stats(ctx, &pb.GetPollingStatsRequest{})
	if err != nil {
		e.unexamined("accounts", err)
		return
	}
	e.accounts(ctx, snapshot, all.GetAccounts(), roundTrip)
}

func (e *exam) add(severity pb.Severity, subject, advice, format string, args ...any) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.findings = append(e.findings, &pb.Finding{
		Severity: severity, Subject: subject, Account: e.account, Message: card.CleanText(fmt.Sprintf(format, args...)), Advice: advice,
	})
}

func (e *exam) ok(subject, format string, args ...any) {
	e.add(pb.Severity_SEVERITY_OK, subject, "", format, args...)
}

func (e *exam) warn(subject, advice, format string, args ...any) {
	e.add(pb.Severity_SEVERITY_WARNING, subject, advice, format, args...)
}

func (e *exam) fail(subject, advice, format string, args ...any) {
	e.add(pb.Severity_SEVERITY_FAILURE, subject, advice, format, args...)
}

func (e *exam) unexamined(subject string, err error) {
	e.fail(subject, "Run the doctor again. If this lasts, see control's log.", "could not be examined: %v", err)
}
