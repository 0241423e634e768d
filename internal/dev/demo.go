package dev

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/simulator"
)

// Demo is what the demo has set up.
type Demo struct {
	Accounts []string `json:"accounts"`
	Cards    int      `json:"cards"`
	// OpenAccount is the one whose carrier knows any ICCID.
	OpenAccount string `json:"open_account"`
	// ICCID is a card to try commands on.
	ICCID string `json:"iccid"`
}

// startDemo starts the carriers, and adds what the database lacks. It returns nil if there is no demo.
func (s *stack) startDemo(ctx context.Context, conn *grpc.ClientConn) (*Demo, error) {
	// Without their simulators, the accounts would call ports that are no longer theirs.
	if wanted, err := s.dir.remember("demo-fleet", s.Demo); !wanted || err != nil {
		return nil, err
	}
	demo := &Demo{OpenAccount: plans[0].account(), ICCID: plans[0].iccid(0)}
	for _, p := range plans {
		options := simulator.Options{
			Format: p.connector, OnlyListed: p.account() != demo.OpenAccount, UsageRate: 4 << 10,
			Behaviour: simulator.Behaviour{Limit: p.qps, Latency: p.latency},
		}
		for i := range p.cards {
			options.Cards = append(options.Cards, p.carrierCard(i))
		}
		carrier, err := StartCarrier(anyLoopbackPort, options)
		if err != nil {
			return nil, err
		}
		s.stops = append(s.stops, carrier.Close)
		cards, err := setUpAccount(ctx, conn, p, carrier, len(demo.Accounts) == 0)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.account(), err)
		}
		demo.Accounts, demo.Cards = append(demo.Accounts, p.account()), demo.Cards+cards
	}
	return demo, nil
}

// setUpAccount points an account at its carrier, fills it if it is empty, and counts its cards.
func setUpAccount(ctx context.Context, conn *grpc.ClientConn, p plan, carrier *Carrier, withConfigs bool) (int, error) {
	accounts := pb.NewAccountServiceClient(conn)
	account := &pb.CarrierAccount{Id: p.account(), BaseUrl: &carrier.URL, Credentials: carrier.Credentials()}
	_, err := accounts.UpdateCarrierAccount(ctx, account)
	if status.Code(err) == codes.NotFound {
		account.Connector, account.Qps, account.BatchSize = &p.connector, new(float64(p.qps)), &p.batchSize
		// A wide guard suits a busy laptop, and no gap lets a resume follow a stop at once.
		account.GuardMs, account.MinCommandGapSeconds = new(int32(100)), new(int32(0))
		_, err = accounts.CreateCarrierAccount(ctx, account)
	}
	if err != nil {
		return 0, err
	}
	cards := pb.NewCardServiceClient(conn)
	if stored, err := restoreCards(ctx, cards, p, carrier); stored > 0 || err != nil {
		return stored, err
	}
	if withConfigs {
		if err := addConfigs(ctx, pb.NewPollingConfigServiceClient(conn)); err != nil {
			return 0, err
		}
	}
	fleet := &pb.BatchUpsertCardsRequest{AllowMove: true}
	for i := range p.cards {
		fleet.Cards = append(fleet.Cards, p.input(i))
	}
	_, err = cards.BatchUpsertCards(ctx, fleet)
	return p.cards, err
}

// restoreCards gives a new simulator what its predecessor last reported, so that a stopped card stays stopped.
func restoreCards(ctx context.Context, cards pb.CardServiceClient, p plan, carrier *Carrier) (count int, err error) {
	request := &pb.ListCardsRequest{Account: p.account(), PageSize: 1000}
	for {
		page, err := cards.ListCards(ctx, request)
		if err != nil {
			return 0, err
		}
		for _, stored := range page.GetCards() {
			carrier.UpdateCard(stored.GetIccid(), func(c *simulator.Card) {
				if stored.Status != nil {
					c.Status = card.Status(stored.GetStatus())
				}
				c.UsedBytes = max(c.UsedBytes, stored.GetUsedBytes())
			})
		}
		count += len(page.GetCards())
		if request.PageToken = page.GetNextPageToken(); request.GetPageToken() == "" {
			return count, nil
		}
	}
}

func addConfigs(ctx context.Context, configs pb.PollingConfigServiceClient) error {
	existing, err := configs.ListPollingConfigs(ctx, &pb.ListPollingConfigsRequest{PageSize: 1000})
	if err != nil {
		return err
	}
	for _, config := range demoConfigs() {
		if slices.ContainsFunc(existing.GetPollingConfigs(), func(c *pb.PollingConfig) bool { return c.GetName() == config.GetName() }) {
			continue
		}
		if _, err := configs.CreatePollingConfig(ctx, config); err != nil {
			return err
		}
	}
	return nil
}
