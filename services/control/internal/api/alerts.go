package api

import (
	"context"
	"strconv"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/services/control/internal/db"
	"github.com/simpoll/simpoll/services/control/internal/fault"
	"github.com/simpoll/simpoll/services/control/internal/fleet"
)

func (a *API) GetAlert(ctx context.Context, ref *pb.AlertRef) (*pb.Alert, error) {
	where := visible(ctx).And("id = ?", ref.GetId())
	return fleet.Alerts.Get(ctx, a.Store.Pool, fault.NotFound("alert", ref.GetId()), where.String(), where.Args...)
}

func (a *API) ListAlerts(ctx context.Context, request *pb.ListAlertsRequest) (*pb.ListAlertsResponse, error) {
	p, before, err := parseNumberedPage(request)
	if err != nil {
		return nil, err
	}
	iccid, err := optionalICCID(request.GetIccid())
	if err != nil {
		return nil, err
	}
	kind := request.GetKind()
	where := visible(ctx).If(before != 0, "id < ?", before).If(iccid != "", "iccid = ?", iccid).
		If(request.GetAccount() != "", "account = ?", request.GetAccount()).
		If(request.GetCheck() != 0, `"check" = ?`, request.GetCheck().String()).
		If(request.GetState() != 0, "state = ?", request.GetState().String()).
		If(kind != 0, "kind = ?", kind.String()).
		If(kind > pb.AlertKind_ALERT_KIND_CARD, "iccid = ''") // It leads to the index.
	alerts, err := fleet.Alerts.Select(ctx, a.Store.Pool, where.Page("id DESC", p.limit()), where.Args...)
	alerts, next := cut(p, alerts, func(alert *pb.Alert) string { return strconv.FormatInt(alert.GetId(), 10) })
	return &pb.ListAlertsResponse{Alerts: alerts, NextPageToken: next}, err
}

const summaryGroups = 200

func (a *API) SummarizeAlerts(ctx context.Context, request *pb.SummarizeAlertsRequest) (*pb.AlertSummary, error) {
	where := visible(ctx).If(request.GetAccount() != "", "account = ?", request.GetAccount())
	groups, err := db.Rows[struct {
		Account, Check, Error              string
		Open, Handled, AllOpen, AllHandled int64
	}](ctx, a.Store.Pool, `SELECT account, "check", error, open, handled, sum(open) OVER (), sum(handled) OVER () FROM tb_alert_count `+
		where.Page(`open + handled DESC, account, "check", error`, summaryGroups), where.Args...)
	summary := &pb.AlertSummary{}
	for _, g := range groups {
		summary.Open, summary.Handled = g.AllOpen, g.AllHandled
		summary.Groups = append(summary.Groups, &pb.AlertSummary_Group{
			Account: g.Account, Check: pb.CheckType(pb.CheckType_value[g.Check]), Error: g.Error, Open: g.Open, Handled: g.Handled,
		})
	}
	return summary, err
}

func (a *API) HandleAlert(ctx context.Context, request *pb.HandleAlertRequest) (*pb.Alert, error) {
	where := visible(ctx).And("id = ?", request.GetId())
	if _, err := a.Store.HandleAlerts(ctx, where, request.GetNote()); err != nil {
		return nil, err
	}
	return a.GetAlert(ctx, &pb.AlertRef{Id: request.GetId()})
}

func (a *API) BatchHandleAlerts(ctx context.Context, request *pb.BatchHandleAlertsRequest) (*pb.BatchHandleAlertsResponse, error) {
	where := visible(ctx).And("state = ?", pb.AlertState_ALERT_STATE_OPEN.String()).
		If(len(request.GetIds()) > 0, "id = ANY(?)", request.GetIds()).
		If(request.GetAccount() != "", "account = ?", request.GetAccount()).
		If(request.GetCheck() != 0, `"check" = ?`, request.GetCheck().String())
	handled, err := a.Store.HandleAlerts(ctx, where, request.GetNote())
	return &pb.BatchHandleAlertsResponse{Handled: int32(handled)}, err
}
