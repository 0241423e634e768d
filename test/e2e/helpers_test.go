// Package e2e drives the built programs as users do, and judges them from the carrier's side.
//
// Tests that measure a rate run alone. The others call t.Parallel, and so run after them.
package e2e

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/simulator"
	"github.com/simpoll/simpoll/test/rig"
)

type (
	JSON      = rig.JSON
	Behaviour = simulator.Behaviour
	Fault     = simulator.Fault
)

const (
	hour = 3600
	// The simulator hears of a hang-up a little after it happens.
	hangUpSlack = 200 * time.Millisecond

	healthy = pb.AccountState_ACCOUNT_STATE_HEALTHY
)

// start is for a test that may share the machine.
func start(t *testing.T, options ...rig.Options) *rig.Rig {
	t.Helper()
	t.Parallel()
	return rig.Start(t, append(options, rig.Options{})[0])
}

// assertFullRate asserts that no second has more than qps calls, and that a
// run comes close to it. A busy machine may spoil a run's use of the quota, but never its limit.
func assertFullRate(t *testing.T, account *rig.Account, qps int) {
	t.Helper()
	var best float64
	for range 5 {
		rate := account.Rate(3 * time.Second)
		assert.LessOrEqual(t, rate.Most, qps, "the limit")
		if best = max(best, rate.Mean); best >= 0.93*float64(qps) {
			t.Logf("%s: most %d, mean %.1f of %d", account.ID, rate.Most, rate.Mean, qps)
			return
		}
	}
	t.Errorf("%s used only %.1f of %d calls a second", account.ID, best, qps)
}

func kinds(calls []simulator.Call) (list []simulator.Kind) {
	for _, call := range calls {
		list = append(list, call.Kind)
	}
	return list
}

func list(reply JSON, field string) (objects []JSON) {
	for _, item := range reply[field].([]any) {
		objects = append(objects, item.(JSON))
	}
	return objects
}

func pluck(objects []JSON, field string) (values []any) {
	for _, object := range objects {
		values = append(values, object[field])
	}
	return values
}

// sql runs a statement on the installation's database, and scans its one row, if it has one.
func sql(t *testing.T, r *rig.Rig, statement string, into ...any) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), r.Env["SIMPOLL_POSTGRES_URL"])
	require.NoError(t, err)
	defer conn.Close(t.Context())
	if into == nil {
		_, err = conn.Exec(t.Context(), statement)
	} else {
		err = conn.QueryRow(t.Context(), statement).Scan(into...)
	}
	require.NoError(t, err)
}

func storedReadTime(t *testing.T, r *rig.Rig, iccid string) (at time.Time) {
	t.Helper()
	sql(t, r, "SELECT card_status_read_at FROM tb_iot_card WHERE iccid = '"+iccid+"'", &at)
	return at
}
