package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/test/rig"
)

const webhookSecret = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3"

// A receiver is a webhook's endpoint. It checks each signature.
type receiver struct {
	path string
	// status is what it answers. With zero it never does.
	status atomic.Int32

	mu              sync.Mutex
	attempts, taken []string
}

func newReceiver(t *testing.T, r *rig.Rig, status int32, fields JSON) *receiver {
	t.Helper()
	verifier, err := standardwebhooks.NewWebhook(webhookSecret)
	require.NoError(t, err)
	to := &receiver{}
	to.status.Store(status)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return // Its sender was killed.
		}
		var event struct {
			ID         string `json:"id"`
			OccurredAt string `json:"occurred_at"`
		}
		assert.NoError(t, verifier.Verify(body, request.Header))
		assert.NoError(t, json.Unmarshal(body, &event))
		assert.NotEmpty(t, event.OccurredAt)
		assert.Equal(t, event.ID, request.Header.Get("Webhook-Id"))
		assert.Equal(t, "/hook", request.URL.Path, "a redirect was followed")
		status := int(to.status.Load())
		to.mu.Lock()
		if to.attempts = append(to.attempts, request.Header.Get("Webhook-Timestamp")); status == http.StatusOK {
			to.taken = append(to.taken, event.ID)
		}
		to.mu.Unlock()
		if status == 0 {
			<-request.Context().Done()
			return
		}
		time.Sleep(2 * time.Millisecond) // A real one takes a moment.
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
	}))
	t.Cleanup(func() {
		to.status.Store(http.StatusGone)
		server.CloseClientConnections()
		server.Close()
	})
	fields["url"], fields["secret"] = server.URL+"/hook?key=hush", webhookSecret
	to.path = fmt.Sprint("/v1/webhooks/", r.REST("POST /v1/webhooks", fields)["id"])
	return to
}

func (to *receiver) seen() (attempts, taken []string) {
	to.mu.Lock()
	defer to.mu.Unlock()
	return slices.Clone(to.attempts), slices.Clone(to.taken)
}

// await gives all that was taken, once the last of some events has been.
func (to *receiver) await(t *testing.T, ids []string) (taken []string) {
	t.Helper()
	rig.Eventually(t, "the last event to arrive", func() bool {
		_, taken = to.seen()
		return slices.Contains(taken, ids[len(ids)-1])
	})
	return taken
}

// causeEvents makes n events of an account, by a column and its value, and gives their ids.
func causeEvents(c *rig.Client, account, column, value string, n int) (ids []string) {
	c.REST(importCall+"account="+account, []byte("iccid,"+column+"\n"+strings.Join(rig.NewICCIDs(n), ","+value+"\n")+","+value))
	events := c.Events()
	for _, event := range events[len(events)-n:] {
		ids = append(ids, fmt.Sprint(event.GetId()))
	}
	return ids
}

func TestWebhooksGetTheirOwnEventsInOrderWhateverTheOthersDo(t *testing.T) {
	r := start(t)
	r.Account("a", nil, Behaviour{})
	r.Account("b", nil, Behaviour{})
	causeEvents(r.Client, "a", "status", "active", 1)
	hanging, redirecting := newReceiver(t, r, 0, JSON{}), newReceiver(t, r, http.StatusTemporaryRedirect, JSON{})
	all := newReceiver(t, r, http.StatusOK, JSON{})
	picky := newReceiver(t, r, http.StatusOK, JSON{"account": "b", "types": []string{"EVENT_TYPE_REALNAME_CHANGED"}})

	others := slices.Concat(causeEvents(r.Client, "a", "realname", "yes", 3), causeEvents(r.Client, "b", "status", "active", 3))
	wanted := causeEvents(r.Client, "b", "realname", "yes", 3)
	every := slices.Concat(others, wanted)
	assert.Equal(t, every, all.await(t, every))
	assert.Equal(t, wanted, picky.await(t, wanted))

	r.Eventually("a retry with a new timestamp", func() bool {
		attempts, _ := redirecting.seen()
		return len(slices.Compact(attempts)) > 1
	})
	assert.Contains(t, r.REST("GET "+redirecting.path, nil)["last_error"], "HTTP 307")
	redirecting.status.Store(http.StatusOK)
	assert.Equal(t, every, redirecting.await(t, every))
	assert.Subset(t, r.REST("GET "+redirecting.path, nil), JSON{"last_error": "", "consecutive_failures": 0.0, "secret": ""})

	hanging.status.Store(http.StatusOK)
	r.REST("PATCH "+hanging.path, JSON{})
	assert.Equal(t, every, hanging.await(t, every))

	assert.Empty(t, r.REST("PATCH "+picky.path, JSON{"all_types": true, "account": ""})["types"])
	later := causeEvents(r.Client, "a", "status", "active", 1)
	assert.Equal(t, slices.Concat(wanted, later), picky.await(t, later))
}

func TestOneReplicaDeliversAndAnotherTakesOver(t *testing.T) {
	r := start(t, rig.Options{Controls: 2})
	r.Account("a", nil, Behaviour{})
	r.Controls[1].Kill()
	to := newReceiver(t, r, http.StatusOK, JSON{})
	ids := causeEvents(r.Client, "a", "status", "active", 1)
	to.await(t, ids)
	r.Controls[1].Start()
	r.AwaitReady()
	ids = append(ids, causeEvents(r.Client, "a", "status", "active", 200)...)
	require.Equal(t, ids, to.await(t, ids), "with both alive, each comes once")

	ids = append(ids, causeEvents(r.Client, "a", "status", "active", 500)...)
	to.await(t, ids[:220])
	r.Controls[0].Kill()
	taken := to.await(t, ids)
	assert.LessOrEqual(t, len(taken), len(ids)+1, "only the event under way may come twice")
	assert.Equal(t, ids, slices.Compact(taken))
}

func TestAWebhookThatMissedEventsSaysSoAndGoesOn(t *testing.T) {
	r := start(t)
	r.Account("a", nil, Behaviour{})
	expired, void := newReceiver(t, r, http.StatusOK, JSON{"disabled": true}), newReceiver(t, r, http.StatusOK, JSON{"disabled": true})
	ids := causeEvents(r.Client, "a", "status", "active", 4)
	sql(t, r, fmt.Sprintf(`DELETE FROM tb_event WHERE id <= %[1]s; UPDATE tb_event_head SET pruned_id = %[1]s;
		UPDATE tb_webhook SET delivered_through = %s + 1000 WHERE id = 2`, ids[1], ids[3]))
	for to, word := range map[*receiver]string{expired: "retention", void: "void"} {
		r.REST("PATCH "+to.path, JSON{"disabled": false})
		assert.Equal(t, ids[2:], to.await(t, ids))
		assert.Contains(t, r.REST("GET "+to.path, nil)["last_error"], word)
	}
}

func TestWebhooksKeepSecretsAndRefuseBadSettings(t *testing.T) {
	r := start(t)
	r.Account("a", nil, Behaviour{})
	hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangsUp.Close()
	secret := r.REST("POST /v1/webhooks", JSON{"url": hangsUp.URL + "/?key=hush"})["secret"].(string)
	assert.Regexp(t, "^whsec_.{44}$", secret)
	assert.Zero(t, rowsIn(t, r, "tb_webhook WHERE position('whsec_' IN sealed_secret) > 0"))
	causeEvents(r.Client, "a", "status", "active", 1)
	var failure string
	r.Eventually("a failure", func() bool {
		failure = list(r.REST("GET /v1/webhooks", nil), "webhooks")[0]["last_error"].(string)
		return failure != ""
	})
	assert.NotContains(t, failure+r.Controls[0].Log(), "hush")
	assert.NotContains(t, r.Controls[0].Log(), secret)

	r.Refuses(http.StatusBadRequest, "POST /v1/webhooks", JSON{}, "url")
	r.Refuses(http.StatusBadRequest, "PATCH /v1/webhooks/1", JSON{"secret": "whsec_c2hvcnQ="}, "secret")
	r.Refuses(http.StatusBadRequest, "PATCH /v1/webhooks/1", JSON{"account": "nowhere"}, "account")
	r.REST("DELETE /v1/webhooks/1", nil)
	r.Refuses(http.StatusNotFound, "DELETE /v1/webhooks/1", nil)
}
