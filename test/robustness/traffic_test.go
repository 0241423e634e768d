package robustness

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/libs/simulator"
	"github.com/simpoll/simpoll/test/rig"
)

// A user does one thing, through one control replica.
type user func(ctx context.Context, random *rand.Rand, api *rig.Client)

// every has a user act at intervals, until stop is called. Each user has its own stream of the seed.
func (s *site) every(interval time.Duration, seeds *rand.Rand, act user) (stop func()) {
	random := rand.New(rand.NewPCG(seeds.Uint64(), 0))
	acting, cancel := context.WithCancel(s.t.Context())
	var done sync.WaitGroup
	done.Go(func() {
		for daemon.Sleep(acting, interval) {
			ctx, cancel := context.WithTimeout(s.t.Context(), time.Second)
			act(ctx, random, pick(random, s.clients))
			cancel()
		}
	})
	s.t.Cleanup(done.Wait)
	return func() {
		cancel()
		done.Wait()
	}
}

func (s *site) note(began time.Time, o op) {
	o.span = span{began, time.Now()}
	s.record(func(h *history) { h.Ops = append(h.Ops, o) })
}

func (s *site) request(ctx context.Context, random *rand.Rand, api *rig.Client) {
	iccids, began := []string{pick(random, s.pool), pick(random, s.backlog)}, time.Now()
	reply, err := api.RequestCheck(ctx, &pb.RequestCheckRequest{Scene: "manual", Iccids: iccids, Checks: []pb.CheckType{pb.CheckType_CHECK_TYPE_CARD_STATUS}})
	for i, iccid := range iccids {
		o := op{Kind: opRequest, ICCID: iccid, Err: err}
		if err == nil {
			o.Outcome = reply.GetResults()[i].GetOutcome()
		}
		s.note(began, o)
	}
}

// command keeps to a few cards, so that commands meet one another.
func (s *site) command(ctx context.Context, random *rand.Rand, api *rig.Client) {
	request, send, began := &pb.CommandRequest{Iccid: pick(random, s.pool[:12])}, api.StopCard, time.Now()
	if random.IntN(2) == 0 {
		send = api.ResumeCard
	}
	switch random.IntN(8) {
	case 0:
		request.DecidedAt = timestamppb.New(began.Add(-24 * time.Hour))
	case 1:
		// Most land after the step has timed out.
		delay := settleSeconds*time.Second - time.Duration(random.Int64N(int64(3*time.Second)))
		s.carrier.AddFault(simulator.Fault{
			ICCID: request.GetIccid(), Kind: pick(random, []simulator.Kind{simulator.Stop, simulator.Resume}), Effect: simulator.LandLate, Delay: delay, Times: 1,
		})
	}
	command, err := send(ctx, request)
	s.note(began, op{Kind: opCommand, ICCID: request.GetIccid(), Err: err, Command: command})
}

// edit is the only user who adds, moves and deletes cards, so those ops have an order.
func (s *site) edit(ctx context.Context, random *rand.Rand, api *rig.Client) {
	o, began := op{ICCID: pick(random, s.pool), Kind: pick(random, []opKind{opMove, opMove, opImport, opImport, opDelete, opOldData, opConfig})}, time.Now()
	category, home := s.history.Categories[o.ICCID], pick(random, []string{east, west})
	switch o.Kind {
	case opMove:
		o.Home = home
		_, o.Err = api.BatchUpsertCards(ctx, &pb.BatchUpsertCardsRequest{AllowMove: true, Cards: []*pb.CardInput{{Iccid: o.ICCID, Account: home, Category: &category}}})
	case opImport:
		o.Home, o.Err = home, importFile(ctx, api, home, "iccid,category\n"+o.ICCID+","+category+"\n")
	case opDelete:
		if _, o.Err = api.DeleteCard(ctx, &pb.CardRef{Iccid: o.ICCID}); status.Code(o.Err) == codes.NotFound {
			o.Err = nil
		}
	case opOldData:
		_, o.Err = api.UpdateCard(ctx, &pb.CardInput{Iccid: o.ICCID, UsedBytes: new(int64(importedUsage)), LastChecks: []*pb.CardInput_LastCheck{
			{Check: pb.CheckType_CHECK_TYPE_CARDDATA, At: timestamppb.New(s.history.Began.Add(-time.Second))},
		}})
	default:
		o.ICCID = ""
		_, o.Err = api.UpdatePollingConfig(ctx, &pb.PollingConfig{Id: s.routineConfig, CarddataCheckInterval: new(2 + random.Int32N(3))})
	}
	s.note(began, o)
}

func importFile(ctx context.Context, api *rig.Client, account, file string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, api.URL+"/v1/iot-cards:import?allow_move=true&account="+account, strings.NewReader(file))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+api.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", response.Status, reply)
	}
	return err
}

// misbehave has the carrier spoil one call for a card.
func (s *site) misbehave(_ context.Context, random *rand.Rand, _ *rig.Client) {
	s.carrier.AddFault(simulator.Fault{
		ICCID: pick(random, s.pool), Times: 1,
		Effect: pick(random, []simulator.Effect{simulator.Fail, simulator.Omit, simulator.FailCall, simulator.Hang}),
	})
}

func (s *site) watchStats(ctx context.Context, _ *rand.Rand, api *rig.Client) {
	stats, err := api.GetPollingStats(ctx, &pb.GetPollingStatsRequest{Account: busy})
	fine := err == nil && stats.GetAccounts()[0].GetCause() == ""
	s.record(func(h *history) { h.Samples = append(h.Samples, sample{time.Now(), fine}) })
}
