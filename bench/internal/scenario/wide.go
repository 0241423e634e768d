package scenario

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/bench/internal/fleet"
	"github.com/simpoll/simpoll/bench/internal/lab"
	"github.com/simpoll/simpoll/bench/internal/report"
)

// A read is one call in its three forms.
type read struct {
	name, method string
	request      proto.Message
	path, cli    string
}

// reads are of the account "wide". Their filters pick cards that are few, or late in the order, or absent.
func reads(cards int) []read {
	const listCards, listAlerts, listEvents = "CardService/ListCards", "AlertService/ListAlerts", "EventService/ListEvents"
	iccid, msisdn := fleet.ICCID(cards-1), fleet.MSISDN(cards-1)
	prefix, ref := iccid[:18], &pb.CardRef{Iccid: iccid}
	return []read{
		{"list cards", listCards, &pb.ListCardsRequest{}, "iot-cards", "cards list"},
		{"cards by account", listCards, &pb.ListCardsRequest{Account: "bystander"}, "iot-cards?account=bystander", "cards list --account bystander"},
		{
			"cards by status", listCards, &pb.ListCardsRequest{Status: pb.CardStatus_CARD_STATUS_SUSPENDED, PageSize: 10},
			"iot-cards?status=CARD_STATUS_SUSPENDED&page_size=10", "cards list --status suspended --limit 10",
		},
		{
			"cards by category", listCards, &pb.ListCardsRequest{Category: lab.RareCategory, PageSize: 10},
			"iot-cards?page_size=10&category=" + lab.RareCategory, "cards list --limit 10 --category " + lab.RareCategory,
		},
		{"cards by MSISDN", listCards, &pb.ListCardsRequest{Msisdn: msisdn}, "iot-cards?msisdn=" + msisdn, "cards list --msisdn " + msisdn},
		{"cards by prefix", listCards, &pb.ListCardsRequest{IccidPrefix: prefix}, "iot-cards?iccid_prefix=" + prefix, "cards list --iccid-prefix " + prefix},
		{
			"stale cards, of which there are none", listCards, &pb.ListCardsRequest{Account: "wide", StaleSeconds: secondsADay},
			"iot-cards?account=wide&stale_seconds=86400", "cards list --account wide --stale 24h",
		},
		{"get a card", "CardService/GetCard", ref, "iot-cards/" + iccid, "cards show " + iccid},
		{"polling state", "CardService/GetPollingState", ref, "iot-cards/" + iccid + "/polling-state", "cards explain " + iccid},
		{"stats", "StatsService/GetPollingStats", &pb.GetPollingStatsRequest{}, "polling-stats", "status"},
		{"list alerts", listAlerts, &pb.ListAlertsRequest{}, "polling-failure-alerts", "alerts list"},
		{
			"alerts by a check that has none", listAlerts, &pb.ListAlertsRequest{Check: pb.CheckType_CHECK_TYPE_REALNAME},
			"polling-failure-alerts?check=CHECK_TYPE_REALNAME", "alerts list --check realname",
		},
		{"alert summary", "AlertService/SummarizeAlerts", &pb.SummarizeAlertsRequest{}, "polling-failure-alerts:summary", "alerts summary"},
		{"list events", listEvents, &pb.ListEventsRequest{}, "events", "events"},
		{"events by card", listEvents, &pb.ListEventsRequest{Iccid: iccid}, "events?iccid=" + iccid, "events --iccid " + iccid},
		{"events by account", listEvents, &pb.ListEventsRequest{Account: "bystander"}, "events?account=bystander", "events --account bystander"},
		{
			"events by a type that has none", listEvents, &pb.ListEventsRequest{Types: []pb.EventType{pb.EventType_EVENT_TYPE_DRIFT_DETECTED}},
			"events?types=EVENT_TYPE_DRIFT_DETECTED", "events --types drift_detected",
		},
	}
}

func wide(ctx context.Context, r *run) error {
	r.Title = fmt.Sprintf("Every call at %s cards and at %s, with an alert for one card in five and two events a card", count(r.SmallCards), count(r.Cards))
	small, smallErr := r.wideAt(ctx, r.SmallCards)
	large, largeErr := r.wideAt(ctx, r.Cards)
	for i := range min(len(small), len(large)) {
		// Below this, a difference is noise.
		const floorMilliseconds = 2
		growth := max(large[i], floorMilliseconds) / max(small[i], floorMilliseconds)
		r.Judge("Growth over gRPC: "+reads(r.Cards)[i].name, growth, "×", report.AtMost(flat))
	}
	return errors.Join(smallErr, largeErr)
}

// wideAt times the reads and then the bulk jobs, and gives the reads' times over gRPC.
func (r *run) wideAt(ctx context.Context, cards int) (times []float64, err error) {
	s, err := r.install(ctx, lab.Group{Account: instantAccount("wide", 100), Cards: cards, Config: usageEvery(secondsADay), AllValues: true})
	if err != nil {
		return nil, err
	}
	defer s.Close()
	bystander, group, err := backlogged(ctx, "bystander", bystanderQPS)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(s.FillHistory(ctx), s.Add(ctx, group), r.warm(ctx, bystander.calls)); err != nil {
		return nil, err
	}
	for _, read := range reads(cards) {
		name := fmt.Sprintf("%s, %s cards, ", read.name, count(cards))
		overGRPC, grpcErr := r.timeCall(name+"gRPC", func() error {
			return s.Conn.Invoke(ctx, "/simpoll.v1."+read.method, read.request, &emptypb.Empty{})
		})
		_, restErr := r.timeCall(name+"REST", func() error {
			_, err := lab.Request(ctx, http.MethodGet, s.URL+"/v1/"+read.path, nil)
			return err
		})
		_, cliErr := r.timeCall(name+"CLI", func() error {
			_, err := s.CLI(strings.Fields(read.cli)...).Run(ctx)
			return err
		})
		times, err = append(times, overGRPC), errors.Join(err, grpcErr, restErr, cliErr)
	}
	for _, job := range r.bulkJobs(s, cards) {
		err = errors.Join(err, r.timeJob(ctx, s, job, cards, bystander))
	}
	return times, err
}

// timeCall records a call's milliseconds, after one run that warms the caches.
func (r *run) timeCall(name string, call func() error) (float64, error) {
	// A quick call is repeated more often, for a steadier median.
	const leastTime = 100 * time.Millisecond
	var samples []float64
	for start := time.Now(); len(samples) <= r.Repeats || time.Since(start) < leastTime; {
		began := time.Now()
		if err := call(); err != nil {
			return math.NaN(), fmt.Errorf("%s: %w", name, err)
		}
		samples = append(samples, milliseconds(time.Since(began)))
	}
	return r.Record(name, "ms", samples[1:]...), nil
}
