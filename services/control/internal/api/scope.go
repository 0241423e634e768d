package api

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/services/control/internal/access"
	"github.com/simpoll/simpoll/services/control/internal/catalog"
	"github.com/simpoll/simpoll/services/control/internal/db"
	"github.com/simpoll/simpoll/services/control/internal/fault"
	"github.com/simpoll/simpoll/services/control/internal/fleet"
	"github.com/simpoll/simpoll/services/control/internal/jobs"
)

// Handlers that the rules call Narrowed reach the accounts' data through this file.

// visible starts the condition for a table that has an account column.
func visible(ctx context.Context) *db.Where {
	scope := access.ScopeOf(ctx)
	return new(db.Where).If(scope.Limited(), "account = ANY(?)", []string(scope))
}

// visibleJobs are those with no card of another account.
func visibleJobs(ctx context.Context) *db.Where {
	scope := access.ScopeOf(ctx)
	return new(db.Where).If(scope.Limited(), "accounts <> '{}' AND accounts <@ ?", []string(scope))
}

// visibleCatalog is a fresh snapshot of the caller's accounts.
func (a *API) visibleCatalog(ctx context.Context) (*catalog.Snapshot, error) {
	snapshot, err := a.Catalog.Fresh(ctx)
	if err != nil {
		return nil, err
	}
	return snapshot.Within(access.ScopeOf(ctx)), nil
}

// outOfReach tells, of some cards, those that a limited caller must be told are unknown.
func (a *API) outOfReach(ctx context.Context, iccids []string) (func(iccid string) bool, error) {
	if !access.ScopeOf(ctx).Limited() {
		return func(string) bool { return false }, nil
	}
	where := visible(ctx).And("iccid = ANY(?)", iccids)
	own, err := db.Column[string](ctx, a.Store.Pool, "SELECT iccid FROM tb_iot_card "+where.String()+" ORDER BY iccid", where.Args...)
	return func(iccid string) bool {
		_, found := slices.BinarySearch(own, iccid)
		return !found
	}, err
}

// othersCards are those of some cards that are in accounts beyond the caller's.
func (a *API) othersCards(ctx context.Context, iccids ...string) ([]string, error) {
	scope := access.ScopeOf(ctx)
	if !scope.Limited() {
		return nil, nil
	}
	return db.Column[string](ctx, a.Store.Pool, "SELECT iccid FROM tb_iot_card WHERE iccid = ANY($1) AND account <> ALL($2)", iccids, []string(scope))
}

// notYours is all that is said of another account's card to one who would add it.
const notYours = "is not a card that this token may add or change"

// isOthers reports whether a card exists, beyond the caller's accounts.
func isOthers(ctx context.Context, c *fleet.Card) bool {
	return c != nil && !access.ScopeOf(ctx).Has(c.Account)
}

// selection is a job's cards. A limited caller's filter must name an account, and its list must hold only its own cards.
func (a *API) selection(ctx context.Context, texts []string, filter *pb.CardFilter) (jobs.Selection, error) {
	if scope := access.ScopeOf(ctx); filter != nil && !scope.Has(filter.GetAccount()) {
		return jobs.Selection{}, scope.Refusal()
	}
	iccids, err := parseICCIDs(texts)
	if err != nil {
		return jobs.Selection{}, err
	}
	unknown, err := a.outOfReach(ctx, iccids)
	if i := slices.IndexFunc(iccids, unknown); err == nil && i >= 0 {
		err = fault.Invalid(fmt.Sprintf("iccids[%d]", i), "there is no card %s", iccids[i])
	}
	return jobs.Selection{ICCIDs: iccids, Filter: filter}, err
}

// ownRequestID keeps a limited caller's request ids from finding others' jobs.
func ownRequestID(ctx context.Context, id string) string {
	if scope := access.ScopeOf(ctx); scope.Limited() && id != "" {
		return fmt.Sprintf("%x/%s", sha256.Sum256([]byte(strings.Join(scope, ","))), id)
	}
	return id
}

// started keeps a job whose filter picked no card in sight of its account's tokens.
func (a *API) started(ctx context.Context, cards jobs.Selection, job *pb.Job, err error) (*pb.Job, error) {
	if account := cards.Filter.GetAccount(); err == nil && job.GetTotal() == 0 && account != "" {
		_, err = a.Store.Pool.Exec(ctx, "UPDATE tb_job SET accounts = ARRAY[$2] WHERE id = $1 AND accounts = '{}'", job.GetId(), account)
	}
	return job, err
}
