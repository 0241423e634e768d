package api

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/keyspace"
	"github.com/simpoll/simpoll/libs/limiter"
	"github.com/simpoll/simpoll/libs/policy"
	"github.com/simpoll/simpoll/libs/queue"
	"github.com/simpoll/simpoll/services/control/internal/catalog"
	"github.com/simpoll/simpoll/services/control/internal/fleet"
	"github.com/simpoll/simpoll/services/control/internal/schedule"
)

// AllStats are the stats of every account.
func (a *API) AllStats(ctx context.Context) (*pb.PollingStats, error) {
	return a.GetPollingStats(ctx, &pb.GetPollingStatsRequest{})
}

func (a *API) GetPollingStats(ctx context.Context, request *pb.GetPollingStatsRequest) (*pb.PollingStats, error) {
	snapshot, err := a.visibleCatalog(ctx)
	if err != nil {
		return nil, err
	}
	accounts := snapshot.Accounts
	if id := request.GetAccount(); id != "" {
		if err := snapshot.CheckAccount("account", id); err != nil {
			return nil, err
		}
		accounts = []*catalog.Account{snapshot.Account(id)}
	}
	mode, _ := snapshot.Setting(policy.ModeKey) // It is registered.
	stats := &pb.PollingStats{Mode: mode.GetValue()}
	if request.GetPageSize() > 0 || request.GetPageToken() != "" {
		if accounts, stats.NextPageToken, err = pageOf(request, accounts, func(account *catalog.Account) string { return account.ID }); err != nil {
			return nil, err
		}
	}
	if stats.Accounts, err = a.storedStats(ctx, accounts, request.GetAccount()); err != nil {
		return nil, err
	}
	if err := a.addLiveStats(ctx, stats, accounts); err != nil {
		// That Redis is away is just what the stats are there to show.
		stats.Drained = false
		for _, account := range stats.GetAccounts() {
			account.State, account.Cause = pb.AccountState_ACCOUNT_STATE_STALLED, "control cannot use Redis: "+card.CleanText(err.Error())
		}
	}
	return stats, nil
}

func (a *API) storedStats(ctx context.Context, accounts []*catalog.Account, only string) ([]*pb.AccountStats, error) {
	cohorts, err := fleet.Cohorts(ctx, a.Store.Pool, only)
	if err != nil {
		return nil, err
	}
	var (
		id     string
		open   int64
		alerts = map[string]int64{}
	)
	rows, _ := a.Store.Pool.Query(ctx, "SELECT account, sum(open) FROM tb_alert_count GROUP BY account")
	if _, err := pgx.ForEachRow(rows, []any{&id, &open}, func() error {
		alerts[id] = open
		return nil
	}); err != nil {
		return nil, err
	}
	return mapped(accounts, func(account *catalog.Account) *pb.AccountStats {
		rules := account.Rules
		stats := &pb.AccountStats{
			Account: account.ID, Qps: rules.QPS, OpenAlerts: alerts[account.ID], DailyQuota: rules.DailyQuota, MonthlyQuota: rules.MonthlyQuota,
			CallsPerSecond: a.Keeper.CallsPerSecond(account.ID), Capacity: rules.Capacity(cohorts[account.ID], time.Now()),
		}
		var byStatus [card.StatusTerminated + 1]int64
		for _, cohort := range cohorts[account.ID] {
			stats.Cards += cohort.Cards
			byStatus[cohort.Like.Values.Status] += cohort.Cards
			if rules.Match(&cohort.Like) == (policy.Match{}) {
				stats.UnscheduledCards += cohort.Cards
			}
		}
		for status, cards := range byStatus {
			if cards > 0 {
				stats.Statuses = append(stats.Statuses, &pb.AccountStats_StatusCount{Status: pb.CardStatus(status), Cards: cards})
			}
		}
		return stats
	}), nil
}

func (a *API) addLiveStats(ctx context.Context, stats *pb.PollingStats, accounts []*catalog.Account) (err error) {
	alive, err := a.Schedule.Processes(ctx)
	if err != nil {
		return err
	}
	stats.Dispatchers, stats.Executors = mapped(alive.Dispatchers, describeProcess), mapped(alive.Executors, describeProcess)
	drained := make([]bool, len(accounts))
	all, ctx := errgroup.WithContext(ctx)
	all.SetLimit(8)
	for i, account := range accounts {
		all.Go(func() (err error) {
			drained[i], err = a.addAccountStats(ctx, stats.Accounts[i], account, alive)
			return err
		})
	}
	err = all.Wait()
	stats.Drained = true
	for _, d := range drained {
		stats.Drained = stats.Drained && d
	}
	return err
}

func describeProcess(p keyspace.Process) *pb.Process {
	return &pb.Process{Id: p.ID, HeartbeatAt: card.Timestamp(p.BeatAt)}
}

func (a *API) addAccountStats(ctx context.Context, stats *pb.AccountStats, account *catalog.Account, alive schedule.Processes) (drained bool, err error) {
	inspection, err := a.Schedule.InspectAmong(ctx, account.ID, alive)
	if errors.Is(err, queue.ErrNotLoaded) {
		stats.State, stats.Cause = pb.AccountState_ACCOUNT_STATE_LOADING, err.Error()
		return false, nil
	}
	if err != nil {
		return false, err
	}
	s, head, state := inspection.Survey, inspection.Head, inspection.State
	quotas := s.Rules.Quotas(s.Now)
	stats.State, stats.Cause, stats.Dispatcher = state.State, state.Cause, s.Dispatcher
	stats.LoadedCards, stats.LeasedCards, stats.ExpiredLeases = int64(s.Cards), int64(s.HeldCards), s.Counts[limiter.CountExpired]
	stats.Replanning, stats.JournalBytes, stats.JournalLagSeconds = head.Planned != account.Ruleset.PlanKey, s.JournalBytes, head.JournalLag().Seconds()
	stats.DailyQuotaUsed, stats.MonthlyQuotaUsed = s.Limiter.Spent[0].In(quotas[0]), s.Limiter.Spent[1].In(quotas[1])
	stats.Calls = &pb.AccountStats_Calls{
		Ok: s.Counts[limiter.CountOK], Failed: s.Counts[limiter.CountFailed], Throttled: s.Counts[limiter.CountThrottled], Refused: s.Counts[limiter.CountRefused],
	}
	if !state.Holds {
		stats.EffectiveQps = s.Limiter.Health.RateInForce(s.Rules)
	}
	addLanes(stats, &s)
	return s.LiveLeases == 0 && s.Rules.Stamp == account.Ruleset.Stamp, nil
}

func addLanes(stats *pb.AccountStats, s *queue.Survey) {
	for lane := range card.Lane(card.NumLanes) {
		stats.Lanes = append(stats.Lanes, &pb.AccountStats_LaneStats{Lane: lane.Proto(), Calls: s.Counts[limiter.CountLaneCalls(lane)]})
	}
	stats.Stretch = 1
	for _, band := range s.Bands {
		lane := stats.Lanes[band.Head.Band.Lane()]
		lane.Cards, lane.Due = lane.Cards+int64(band.Cards), lane.Due+int64(band.Due)
		lane.OverdueSeconds = max(lane.OverdueSeconds, s.Now.Sub(band.Head.Due).Seconds())
		if band.Head.Band.Lane() == card.NormalLane && !band.Head.Band.FirstSweep() {
			stats.Stretch = max(stats.Stretch, 1+band.Lateness(s.Now))
		}
	}
}
