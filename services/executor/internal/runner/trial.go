package runner

import (
	"context"
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/libs/limiter"
	"github.com/simpoll/simpoll/libs/policy"
	"github.com/simpoll/simpoll/libs/queue"
	"github.com/simpoll/simpoll/libs/worker"
)

type trialRead = pb.TestCarrierAccountResponse_Read

const notCompleted = pb.TestCarrierAccountResponse_FAULT_NOT_COMPLETED

var trialFaults = [...]pb.TestCarrierAccountResponse_Fault{
	carrier.Unavailable:        pb.TestCarrierAccountResponse_FAULT_UNAVAILABLE,
	carrier.Throttled:          pb.TestCarrierAccountResponse_FAULT_THROTTLED,
	carrier.CredentialsRefused: pb.TestCarrierAccountResponse_FAULT_CREDENTIALS_REFUSED,
	carrier.LoginRefused:       pb.TestCarrierAccountResponse_FAULT_CREDENTIALS_REFUSED,
	carrier.Rejected:           pb.TestCarrierAccountResponse_FAULT_REJECTED,
	carrier.Final:              pb.TestCarrierAccountResponse_FAULT_REJECTED,
}

// Try tests an account with one read of each kind. It calls as a task does, but
// on a runner of its own, which holds no lease and reports to no one.
func (s *Shared) Try(ctx context.Context, t *pb.Trial) (reads []*trialRead) {
	r := &Runner{
		Shared: s, account: &worker.Account{}, life: ctx, transport: newTransport(),
		meters: newMetrics(nil).of(""), redisTrouble: daemon.NewTrouble(s.service.Log, "using Redis"),
	}
	defer r.transport.CloseIdleConnections()
	g, err := r.trialGroup(ctx, t)
	subject := &carrier.Card{ICCID: t.GetIccid(), MSISDN: t.GetMsisdn()}
	for _, offered := range t.GetRules().GetReads() {
		read, began := &trialRead{Check: offered.GetCheck()}, time.Now()
		if err == nil {
			g.tryRead(read, subject)
		} else {
			read.Fault, read.Error = notCompleted, card.CleanText(err.Error())
		}
		read.ElapsedSeconds, reads = time.Since(began).Seconds(), append(reads, read)
	}
	return reads
}

func (r *Runner) trialGroup(ctx context.Context, t *pb.Trial) (*group, error) {
	rules, err := policy.NewRules(t.GetRules())
	if err != nil {
		return nil, err
	}
	opened, err := r.open(t.GetAccess(), t.GetTokenOwner(), func() *policy.Rules { return rules })
	if err != nil {
		return nil, err
	}
	r.client.Store(&client{Client: opened}) // Its version, like the empty account's, is zero.

	terms := &queue.Lease{View: queue.View{Now: time.Now(), Rules: rules}, Rank: limiter.External}
	if t.GetSaved() {
		q := queue.New(r.service.Redis, rules.Account)
		err = q.Refresh(ctx)
		r.limiter, terms.Rules = limiter.New(q.Account, q), q.Rules()
	} else {
		deadline, _ := ctx.Deadline()
		r.limiter, err = limiter.Unsaved(ctx, r.service.Redis, *rules, time.Until(deadline))
	}
	return &group{lease: &lease{Lease: terms, runner: r, acquiredAt: terms.Now}, ctx: ctx}, err
}

func (g *group) tryRead(read *trialRead, subject *carrier.Card) {
	var result carrier.Result
	check, c := card.CheckFromProto(read.GetCheck()), g.newCall()
	err := c.run(func(ctx context.Context, client carrier.Client) error {
		results, err := client.Read(ctx, check, []carrier.Card{*subject})
		result = resultFor(results, 0, subject.ICCID)
		return err
	})
	learnMSISDN(&subject.MSISDN, &result)
	switch unusable := vet(&result, check); {
	case err != nil && c.interrupted:
		read.Fault = notCompleted
	case err != nil:
		read.Fault = trialFaults[carrier.KindOf(err)]
	case unusable != nil:
		read.Fault, err = trialFaults[carrier.Rejected], unusable
	default:
		read.Values = result.Values.Proto(card.AllChecks, time.Time{})
		return
	}
	read.Error = card.CleanText(err.Error())
}
