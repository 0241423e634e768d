package gateway

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/carrier/carriertest"
)

const iccid = "898602B0000000000001"

func result(fields string) carriertest.Reply {
	return carriertest.OK(`{"results":[{"iccid":"` + iccid + `",` + fields + `}]}`)
}

func TestQuery(t *testing.T) {
	client, script := carriertest.Play(t, Connector{}, result(`"status":"active","used_bytes":1024,"realname":false,"error":null,
		"package":{"total_bytes":1073741824,"remaining_bytes":0,"expires_at":"2027-02-01T00:00:00Z"}`))

	assert.Equal(t, card.Values{
		Has:    card.ChecksOf(card.CheckStatus, card.CheckUsage, card.CheckRealname, card.CheckPackage),
		Status: card.StatusActive, UsedBytes: 1024,
		Package: card.Package{
			Total: card.KnownBytes(1 << 30), Remaining: card.KnownBytes(0), ExpiresAt: time.Date(2027, 2, 1, 0, 0, 0, 0, time.UTC),
		},
	}, client.Values(card.CheckUsage, iccid))

	request := script.Request(0)
	assert.Equal(t, "POST /v1/query", request.Line)
	assert.JSONEq(t, `{"check":"carddata","iccids":["`+iccid+`"]}`, request.Body)
	assert.Equal(t, "Bearer demo-api_key", request.Header.Get("Authorization"))
	assert.Equal(t, "application/json", request.Header.Get("Content-Type"))
	assert.Equal(t, strconv.Itoa(len(request.Body)), request.Header.Get("Content-Length"))
}

func TestABadValueFailsIfAskedForAndIsDroppedIfNot(t *testing.T) {
	for _, c := range []struct {
		check  card.Check
		field  string
		values []string
	}{
		{card.CheckStatus, "status", []string{`null`, `""`, `"unknown"`, `"ACTIVE"`, `3`}},
		{card.CheckUsage, "used_bytes", []string{`null`, `-1`, `1.5`, `"12"`, `""`, `9223372036854775808`}},
		{card.CheckRealname, "realname", []string{`null`, `0`, `"true"`}},
		{card.CheckPackage, "package", []string{`null`, `{}`, `[]`, `{"total_bytes":-1}`, `{"total_bytes":1,"expires_at":"soon"}`}},
	} {
		other, good := card.CheckStatus, `"status":"active"`
		if c.check == card.CheckStatus {
			other, good = card.CheckUsage, `"used_bytes":0`
		}
		for _, value := range c.values {
			reply := result(good + `,"` + c.field + `":` + value)
			client, _ := carriertest.Play(t, Connector{}, reply, reply)
			failed := client.ReadOne(c.check, iccid)
			carriertest.RequireKind(t, carrier.Rejected, failed.Err)
			assert.ErrorContains(t, failed.Err, c.field)
			assert.Zero(t, failed.Values)
			assert.Equal(t, card.ChecksOf(other), client.Values(other, iccid).Has, value)
		}
	}
}

func TestResultsAreMatchedByICCID(t *testing.T) {
	client, _ := carriertest.Play(t, Connector{}, carriertest.OK(`{"results":[
		{"iccid":"89860000000000000099","status":"active"}, null, {"iccid":{},"status":"active"},
		{"iccid":"89860000000000000002","status":"active","error":{"code":"not_found","message":"gone"}},
		{"iccid":"898602b0000000000001","status":"suspended"},
		{"iccid":"898602B0000000000001","status":"active"}]}`))
	results, err := client.Read(t.Context(), card.CheckStatus, []carrier.Card{
		{ICCID: iccid}, {ICCID: "89860000000000000002"}, {ICCID: "89860000000000000003"},
	})
	require.NoError(t, err)
	assert.Equal(t, []carrier.Result{
		{ICCID: "89860000000000000002", Err: &carrier.Error{Kind: carrier.Rejected, Code: "not_found", Message: "gone"}},
		{ICCID: iccid, Values: card.Values{Has: card.ChecksOf(card.CheckStatus), Status: card.StatusSuspended}},
	}, results)
}

func TestCommand(t *testing.T) {
	client, script := carriertest.Play(t, Connector{}, carriertest.OK(`{}`))
	require.NoError(t, client.Do(card.Resume, iccid))
	assert.Equal(t, "POST /v1/command", script.Request(0).Line)
	assert.JSONEq(t, `{"command_id":"command-1","iccid":"`+iccid+`","action":"resume"}`, script.Request(0).Body)
}

func TestRefusedCommand(t *testing.T) {
	for _, c := range []struct {
		reply carriertest.Reply
		kind  carrier.Kind
		words string
	}{
		{carriertest.OK(`{"error":{"code":"not_allowed","message":"no"}}`), carrier.Final, "not_allowed: no"},
		{carriertest.OK(`{"error":{"code":17,"message":"later"}}`), carrier.Rejected, "17: later"},
		{carriertest.OK(`{"error":"busy"}`), carrier.Rejected, "busy"},
		{carriertest.OK(`<html>`), carrier.Unavailable, "decoding the reply"},
		{carriertest.Reply{Status: http.StatusForbidden}, carrier.CredentialsRefused, "HTTP 403"},
		{carriertest.Reply{Status: http.StatusTooManyRequests}, carrier.Throttled, "HTTP 429"},
		{carriertest.Reply{Status: http.StatusNotFound}, carrier.Unavailable, "HTTP 404"},
	} {
		client, _ := carriertest.Play(t, Connector{}, c.reply)
		err := client.Do(card.Stop, iccid)
		carriertest.RequireKind(t, c.kind, err)
		assert.ErrorContains(t, err, c.words)
	}
}
