package e2e

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/localdb"
	"github.com/simpoll/simpoll/libs/simulator"
	"github.com/simpoll/simpoll/libs/testenv"
	"github.com/simpoll/simpoll/test/rig"
)

// sightings are all that came out of an installation, by where.
type sightings struct {
	mu   sync.Mutex
	text map[string][]string
}

func (s *sightings) add(where string, things ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.text[where] = append(s.text[where], fmt.Sprint(things...))
}

func (s *sightings) of(where string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.text[where], "\n")
}

func (s *sightings) dumpStores(t *testing.T, r *rig.Rig) {
	for _, key := range r.Redis.Keys(t.Context(), "*").Val() {
		s.add("Redis", key, r.Redis.Dump(t.Context(), key).Val())
	}
	var tables []string
	sql(t, r, "SELECT array_agg(tablename::text) FROM pg_tables WHERE schemaname = 'public'", &tables)
	for _, table := range tables {
		var rows string
		sql(t, r, "SELECT coalesce(string_agg(t::text, ' '), '') FROM "+table+" t", &rows)
		s.add("PostgreSQL", rows)
	}
}

func (s *sightings) probe(processes []*rig.Process) {
	for _, p := range processes {
		for _, path := range []string{"/metrics", "/readyz", "/healthz"} {
			_, text := p.Probe(path)
			s.add("metrics", text)
		}
	}
}

func TestNoSecretGetsOut(t *testing.T) {
	t.Parallel()
	const marker = "Zq7Marker"
	inBase64 := func(name string) string {
		return base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%-32s", marker+name))
	}
	seen := &sightings{text: map[string][]string{}}
	serve := func(handle http.HandlerFunc) string {
		server := httptest.NewServer(handle)
		t.Cleanup(server.Close)
		return server.URL
	}
	collector := serve(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen.add("traces", string(body))
	})
	echo := serve(func(w http.ResponseWriter, r *http.Request) {
		request, _ := httputil.DumpRequest(r, true)
		user, password, _ := r.BasicAuth()
		http.Error(w, fmt.Sprint(password, " ", user, " ", r.Header.Get("Authorization"), " ", string(request)), http.StatusBadRequest)
	})
	redis, err := localdb.StartRedis(t.Context(), localdb.Options{Dir: t.TempDir(), Password: marker + "redis", Args: []string{"--save", "", "--rdbcompression", "no"}})
	require.NoError(t, err)
	t.Cleanup(redis.Kill)
	postgres := testenv.PostgresServer(t)
	r := rig.Start(t, rig.Options{RedisURL: redis.URL(), PostgresURL: postgres.URL(), KeepDefaultConfig: true, Env: map[string]string{
		"SIMPOLL_LOG_LEVEL": "debug", "SIMPOLL_SERVICE_TOKEN": marker + "service", "SIMPOLL_SECRET_KEY": inBase64("key"), "SIMPOLL_OLD_SECRET_KEYS": inBase64("old"),
		"OTEL_EXPORTER_OTLP_ENDPOINT": collector, "OTEL_BSP_SCHEDULE_DELAY": "50",
	}})
	processes := slices.Concat(r.Controls, r.Dispatchers, r.Executors)
	try := func(call string, body any) {
		_, reply := r.Try(call, body)
		seen.add("replies", reply)
	}

	named := r.As(JSON{"name": "billing", "role": "ROLE_BACKEND"})
	madeUp := r.REST("POST /v1/webhooks", JSON{"url": echo})["secret"].(string)
	r.REST("POST /v1/webhooks", JSON{"url": echo, "secret": "whsec_" + inBase64("webhook")})
	secrets := []string{
		marker, rig.AdminToken, named.Token, postgres.Password(), strings.TrimPrefix(madeUp, "whsec_"), "tok-", // The last starts a carrier's token.
		inBase64("key"), inBase64("old"), inBase64("webhook"), "7461920385561",
	}
	try("POST /v1/webhooks", JSON{"url": echo, "secret": marker})
	try("POST /v1/webhooks", JSON{"url": "http://user:" + marker + "@127.0.0.1"})
	try("POST /v1/tokens", JSON{"name": "x", "role": "ROLE_VIEWER", "secret": marker})
	for _, token := range []string{"simpoll_" + marker, marker + "service"} {
		_, reply := rig.NewClient(t, r.Controls[0], token).Try("GET /v1/caller", nil)
		seen.add("replies", reply)
	}

	r.Set("polling.failure.card_alert_threshold", "1")
	var iccids []string
	for _, connector := range simulator.Formats() {
		account := r.Account(connector, JSON{"connector": connector, "paused": true}, Behaviour{})
		credentials := account.Credentials()
		for name := range credentials {
			credentials[name] += marker
		}
		account.SetCredentials(credentials)
		account.Patch(JSON{"credentials": credentials, "paused": false})
		iccid := account.Add(1)[0]
		account.AwaitPolled(time.Time{}, iccid)
		iccids = append(iccids, iccid)

		path := "PATCH /v1/carrier-accounts/" + connector
		r.Refuses(400, path, JSON{"base_url": echo}, "credentials")
		try(path, JSON{"credentials": JSON{"unknown": marker}})
		try(path, JSON{"credentials": marker})
		try(path, JSON{"credentials": JSON{"password": 7461920385561}})
		try(path, JSON{"credentials": credentials, "base_url": "http://user:" + marker + "@127.0.0.1"})
		account.Adjust(func(b *Behaviour) { b.RefuseCredentials = true })
		for _, url := range []string{account.URL, echo, "http://" + testenv.FreeAddr(t)} {
			request := &pb.TestCarrierAccountRequest{Iccid: iccid, Account: &pb.CarrierAccount{Id: connector, BaseUrl: &url, Credentials: credentials}}
			reply, err := r.TestCarrierAccount(t.Context(), request)
			require.NoError(t, err)
			require.False(t, reply.GetOk())
			seen.add("replies", reply)
		}
		account.Patch(JSON{"credentials": credentials, "base_url": echo})
	}
	readAll := func() {
		for name := range rig.RPCs() {
			if strings.HasPrefix(name, "List") || strings.HasPrefix(name, "Export") || slices.Contains([]string{"GetPollingStats", "Diagnose", "SummarizeAlerts"}, name) {
				reply, err := r.Call(name, "{}")
				seen.add("replies", reply, err)
			}
		}
		seen.probe(processes)
	}
	reply, err := named.RequestCheck(t.Context(), &pb.RequestCheckRequest{Scene: "manual", Iccids: iccids, WaitSeconds: 2})
	require.NoError(t, err)
	seen.add("replies", reply)
	for _, iccid := range iccids {
		try("POST /v1/iot-cards/"+iccid+":stop", JSON{})
		try("GET /v1/iot-cards/"+iccid+"/polling-state", nil)
	}
	r.Eventually("a carrier's call to be traced", func() bool { return strings.Contains(seen.of("traces"), iccids[0]) })
	seen.add("the audit log", r.REST("GET /v1/audit-log?page_size=1000", nil))
	readAll()
	seen.dumpStores(t, r)

	redis.Kill()
	postgres.Kill()
	try("GET /v1/doctor", nil)
	try("GET /v1/iot-cards", nil)
	seen.probe(processes)
	for _, p := range processes {
		p.Kill()
		seen.add("logs", p.Log())
	}

	for where, proof := range map[string]string{
		"logs": `"debug"`, "replies": iccids[0], "metrics": "simpoll_carrier_calls_total", "traces": "RequestCheck",
		"the audit log": "credentials", "Redis": "onelink", "PostgreSQL": iccids[0],
	} {
		text := seen.of(where)
		gathered := strings.Contains(text, proof) // Contains would print all of the text.
		assert.True(t, gathered, "nothing was gathered from %s", where)
		for _, secret := range secrets {
			for _, form := range []string{secret, hex.EncodeToString([]byte(secret))} {
				if at := strings.Index(text, form); at >= 0 {
					t.Errorf("%s has %s: %q", where, secret, text[max(at-200, 0):min(at+100, len(text))])
				}
			}
		}
	}
}

func TestACarriersRedirectIsNotFollowed(t *testing.T) {
	r := start(t)
	account := r.Account("a", nil, Behaviour{})
	detour := httptest.NewServer(http.RedirectHandler(account.URL+"/v1/query", http.StatusTemporaryRedirect))
	t.Cleanup(detour.Close)
	account.Patch(JSON{"base_url": detour.URL, "credentials": account.Credentials()})
	reply, err := r.TestCarrierAccount(t.Context(), &pb.TestCarrierAccountRequest{Iccid: rig.NewICCIDs(1)[0], Account: &pb.CarrierAccount{Id: "a"}})
	require.NoError(t, err)
	assert.Contains(t, reply.GetReads()[0].GetError(), "307")
	assert.Zero(t, account.TotalCalls())
}
