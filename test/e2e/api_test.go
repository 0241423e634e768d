package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/test/rig"
)

func TestBadInputIsNamedAndChangesNothing(t *testing.T) {
	r := start(t)
	r.Account("a", nil, Behaviour{})
	const good = "89860400000000009911"
	account := func(field string, value any) JSON {
		body := JSON{"id": "b", "connector": "http", "base_url": "http://127.0.0.1:1", "credentials": JSON{"api_key": "k"}, "qps": 1}
		body[field] = value
		return body
	}
	cards := func(second JSON) JSON { return JSON{"cards": []JSON{{"iccid": good, "account": "a"}, second}} }
	const create, upsert, config = "POST /v1/carrier-accounts", "POST /v1/iot-cards:batchUpsert", "POST /v1/polling-configs"
	for field, value := range map[string]any{
		"qps": 0, "id": "b/c", "connector": "pigeon", "base_url": "ftp://x", "credentials": JSON{"password": "p"}, "colour": "red",
		"time_zone": "Mars/Olympus", "cycle_start_day": 32, "batch_size": 0, "maintenance_window": "noon", "daily_quota": -1,
	} {
		r.Refuses(400, create, account(field, value), field)
	}
	r.Refuses(409, create, account("id", "a"), "already")
	r.Refuses(400, upsert, cards(JSON{"iccid": "8.98604E+19", "account": "a"}), "cards[1].iccid")
	r.Refuses(400, upsert, cards(JSON{"iccid": "89860400000000009912", "account": "nobody"}), "cards[1].account", "nobody")
	r.Refuses(400, upsert, cards(JSON{"iccid": "89860400000000009912"}), "cards[1].account")
	r.Refuses(400, upsert, cards(JSON{"iccid": good, "account": "a", "msisdn": "12"}), "cards[1].iccid", "cards[0]")
	r.Refuses(400, upsert, cards(JSON{"iccid": "89860400000000009912", "account": "a", "category": "a\x00b"}), "cards[1].category", "control characters")
	r.Refuses(400, upsert, JSON{"cards": make([]struct{}, 10_001)}, "cards", "10000")
	r.Refuses(413, upsert, bytes.Repeat([]byte(" "), 33<<20), "too large")
	r.Refuses(400, upsert, []byte("{"))
	r.Refuses(400, config, []byte(`{"name": "one"} {"name": "two"}`), "goes on")
	r.Refuses(400, config, JSON{"carddata_check_interval": -5}, "carddata_check_interval")
	r.Refuses(400, config, JSON{"carddata_check_interval": 1.5}, "carddata_check_interval")
	r.Refuses(400, create, account("credentials", JSON{"api_key": 1}), "credentials")
	r.Refuses(400, config, JSON{"account": "nobody"}, "account", "nobody")
	r.Refuses(400, config, JSON{"card_condition": "SLEEPY"}, "SLEEPY")
	r.Refuses(400, "PUT /v1/system-configs/polling.task.nonsense", JSON{"value": "1"}, "polling.task.nonsense")
	r.Refuses(400, "PUT /v1/system-configs/polling.failure.backoff_seconds", JSON{"value": "30,soon"}, "soon")
	r.Refuses(400, "GET /v1/iot-cards?acount=a", nil, "acount")
	r.Refuses(400, "GET /v1/iot-cards?account=nobody", nil, "nobody")
	r.Refuses(400, "GET /v1/iot-cards?page_size=1001", nil, "page_size")
	r.Refuses(400, "GET /v1/iot-cards?page_token=zzz", nil, "page_token")

	assert.Empty(t, r.REST("GET /v1/iot-cards", nil)["cards"])
	assert.Empty(t, r.REST("GET /v1/polling-configs", nil)["polling_configs"])
	assert.Len(t, r.REST("GET /v1/carrier-accounts", nil)["carrier_accounts"], 1)
	assert.Equal(t, "30,120,600,1800", r.REST("GET /v1/system-configs/polling.failure.backoff_seconds", nil)["value"])
}

func TestNullUnsetsAnIntervalAndNothingElse(t *testing.T) {
	r := start(t)
	id := r.Config(JSON{"name": "kept", "carddata_check_interval": 60, "realname_check_interval": 60, "package_check_interval": 60})
	config := r.REST(fmt.Sprint("PATCH /v1/polling-configs/", id), JSON{"name": nil, "carddata_check_interval": nil, "realnameCheckInterval": nil})
	assert.Empty(t, config["carddata_check_interval"])
	assert.Empty(t, config["realname_check_interval"])
	assert.Equal(t, 60.0, config["package_check_interval"])
	assert.Equal(t, "kept", config["name"])
}

func TestCardsAreUpsertedListedAndSearched(t *testing.T) {
	r := start(t)
	r.Account("a", nil, Behaviour{})
	r.Account("b", nil, Behaviour{})
	const lettered, padded, plain = "898604A1000000000013", "8986110000000000015", "89860400000000000011"
	longAgo := time.Now().Add(-2 * time.Hour).Format(time.RFC3339)
	upsert := func(cards ...JSON) JSON { return r.REST("POST /v1/iot-cards:batchUpsert", JSON{"cards": cards}) }
	assert.Equal(t, JSON{"created": 3.0, "updated": 0.0}, upsert(
		JSON{"iccid": strings.ToLower(lettered), "account": "a", "msisdn": "1440000000003", "category": "水表'; --"},
		JSON{"iccid": padded + "F", "account": "a", "status": "CARD_STATUS_SUSPENDED", "last_checks": []JSON{{"check": "CHECK_TYPE_CARD_STATUS", "at": longAgo}}},
		JSON{"iccid": plain, "account": "b"},
	))
	assert.Equal(t, JSON{"created": 0.0, "updated": 1.0}, upsert(JSON{"iccid": lettered, "usage_limit_bytes": 100}))
	assert.Subset(t, r.REST("GET /v1/iot-cards/"+lettered, nil), JSON{"msisdn": "1440000000003", "usage_limit_bytes": "100", "account": "a"}, "omitted fields are kept")

	for query, want := range map[string][]any{
		"":                             {plain, lettered, padded},
		"account=a":                    {lettered, padded},
		"status=CARD_STATUS_SUSPENDED": {padded},
		"category=" + url.QueryEscape("水表'; --"): {lettered},
		"msisdn=1440000000003":                   {lettered},
		"iccid_prefix=898604a":                   {lettered},
		"stale_seconds=10000":                    {plain, lettered},
		"stale_seconds=3600&account=a":           {lettered, padded},
		"iccids=" + plain + "&iccids=" + padded:  {plain, padded},
		"category=none":                          nil,
	} {
		assert.Equal(t, want, pluck(list(r.REST("GET /v1/iot-cards?"+query, nil), "cards"), "iccid"), query)
	}
	first := r.REST("GET /v1/iot-cards?page_size=2", nil)
	second := r.REST(fmt.Sprint("GET /v1/iot-cards?page_size=2&page_token=", first["next_page_token"]), nil)
	assert.Equal(t, []any{padded}, pluck(list(second, "cards"), "iccid"))
	assert.Empty(t, second["next_page_token"])
	assert.Len(t, r.REST("GET /v1/polling-stats?page_size=1", nil)["accounts"], 1)
	assert.EqualValues(t, 2, r.Stats().GetAccounts()[0].GetUnscheduledCards(), "cards with no check are still counted")
}

func TestAnAccountsLife(t *testing.T) {
	r := start(t)
	const secret = "a-secret-marker"
	account := r.Account("a", JSON{"credentials": JSON{"api_key": secret}}, Behaviour{})
	account.SetCredentials(map[string]string{"api_key": secret})
	r.Config(JSON{"account": "a", "card_status_check_interval": 1})
	iccids := account.Add(3)
	account.AwaitPolled(time.Time{}, iccids...)

	var row string
	sql(t, r, "SELECT a::text || encode(sealed_credentials, 'escape') FROM tb_carrier_account a", &row)
	for _, text := range []string{row, fmt.Sprint(r.REST("GET /v1/carrier-accounts/a", nil)), r.Controls[0].Log(), r.Executors[0].Log()} {
		assert.NotContains(t, text, secret)
	}
	r.Refuses(400, "PATCH /v1/carrier-accounts/a", JSON{"base_url": "http://127.0.0.1:1"}, "credentials")
	r.Refuses(400, "DELETE /v1/carrier-accounts/a", nil, "3 cards", "force")
	r.REST("DELETE /v1/carrier-accounts/a?force=true", nil)
	r.Refuses(404, "GET /v1/carrier-accounts/a", nil)
	r.Refuses(404, "GET /v1/iot-cards/"+iccids[0], nil)
	assert.Empty(t, r.REST("GET /v1/polling-configs", nil)["polling_configs"])
	r.Eventually("its data to go", func() bool {
		var rows int
		sql(t, r, "SELECT (SELECT count(*) FROM tb_iot_card) + (SELECT count(*) FROM tb_carrier_account)", &rows)
		return rows == 0 && len(r.Redis.Keys(t.Context(), "sp:{a}:*").Val()) == 0
	})

	namesake := r.Account("a", nil, Behaviour{})
	r.Config(JSON{"card_status_check_interval": 1})
	namesake.AwaitPolled(time.Time{}, namesake.Add(1)...)
	assert.Empty(t, namesake.Record().For(iccids[0]).Calls)
}

func TestOnlyHealthNeedsNoToken(t *testing.T) {
	r := start(t)
	for token, code := range map[string]int{"": 401, "wrong": 401, rig.ServiceToken: 403} {
		rig.NewClient(t, r.Controls[0], token).Refuses(code, "GET /v1/carrier-accounts", nil, "token")
	}
	watch, err := pb.NewInternalServiceClient(r.Conn).WatchConfig(t.Context(), &pb.WatchConfigRequest{WithCredentials: true})
	require.NoError(t, err)
	_, err = watch.Recv()
	assert.Equal(t, codes.PermissionDenied, status.Code(err), "not even an admin reads credentials")

	health, err := grpc_health_v1.NewHealthClient(rig.NewClient(t, r.Controls[0], "").Conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{})
	require.NoError(t, err)
	assert.Equal(t, grpc_health_v1.HealthCheckResponse_SERVING, health.GetStatus())
	for _, p := range []*rig.Process{r.Controls[0], r.Dispatchers[0], r.Executors[0]} {
		for _, path := range []string{"/healthz", "/readyz", "/metrics"} {
			code, _ := p.Probe(path)
			assert.Equal(t, 200, code, p.Name+path)
		}
	}

	reflection, err := grpc_reflection_v1.NewServerReflectionClient(r.Conn).ServerReflectionInfo(t.Context())
	require.NoError(t, err)
	require.NoError(t, reflection.Send(&grpc_reflection_v1.ServerReflectionRequest{MessageRequest: &grpc_reflection_v1.ServerReflectionRequest_ListServices{}}))
	services, err := reflection.Recv()
	require.NoError(t, err)
	assert.Contains(t, services.String(), "simpoll.v1.CheckService")
	require.NoError(t, reflection.CloseSend())
	_, err = reflection.Recv()
	assert.ErrorIs(t, err, io.EOF)
}
