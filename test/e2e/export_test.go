package e2e

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/test/rig"
)

func beginDownload(t *testing.T, r *rig.Rig, path string) *http.Response {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, r.URL+path, nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+r.Token)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode)
	require.Contains(t, response.Header.Get("Content-Disposition"), "attachment")
	return response
}

func downloaded(t *testing.T, r *rig.Rig, path string) []byte {
	t.Helper()
	response := beginDownload(t, r, path)
	defer response.Body.Close()
	file, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return file
}

func TestAnExportImportsBackUnchanged(t *testing.T) {
	r := start(t)
	account := r.Account("a", nil, Behaviour{})
	polled := account.AddIn("=水表()", 3)
	account.AddIn("other", 1500)
	r.Request("manual", polled...)
	r.Eventually("four values of each card to be stored", func() bool { return len(r.Events()) == 4*len(polled) })
	r.REST("PATCH /v1/iot-cards/"+polled[0], JSON{"usage_limit_bytes": 1 << 40, "polling_enabled": false, "msisdn": "+8614400000001"})
	before := list(r.REST("GET /v1/iot-cards?page_size=5", nil), "cards")

	for _, format := range []string{"csv", "xlsx"} {
		file := downloaded(t, r, "/v1/iot-cards:export?format="+format)
		assert.Equal(t, "applied true, created 0, updated 1503, bad rows []", importOutcome(r.REST(importCall, file)), format)
		assert.Equal(t, before, list(r.REST("GET /v1/iot-cards?page_size=5", nil), "cards"), format)
		assert.Len(t, r.Events(), 4*len(polled), format)
	}

	file := downloaded(t, r, "/v1/iot-cards:export?iccids="+polled[0])
	r.REST("DELETE /v1/iot-cards/"+polled[0], nil)
	assert.Equal(t, "applied true, created 1, updated 0, bad rows []", importOutcome(r.REST(importCall, file)))
	delete(before[0], "created_at")
	assert.Subset(t, r.REST("GET /v1/iot-cards/"+polled[0], nil), before[0])

	r.Refuses(http.StatusBadRequest, "GET /v1/iot-cards:export?format=pdf", nil, "csv or xlsx")
	r.Refuses(http.StatusBadRequest, "GET /v1/iot-cards:export?acount=a", nil, "acount")
	r.Refuses(http.StatusBadRequest, "GET /v1/iot-cards:export?account=nowhere", nil, "no account")
	r.Refuses(http.StatusBadRequest, "GET /v1/iot-cards:export?page_size=5", nil, "page_size")
}

func TestAnExportThatFailsMidwayIsNotAWholeFile(t *testing.T) {
	r := start(t)
	iccids := r.Account("a", nil, Behaviour{}).Add(12_000)
	sql(t, r, "UPDATE tb_iot_card SET status = 'unreadable' WHERE iccid = '"+iccids[len(iccids)-1]+"'")
	response := beginDownload(t, r, "/v1/iot-cards:export")
	defer response.Body.Close()
	_, err := io.ReadAll(response.Body)
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
	r.Refuses(http.StatusServiceUnavailable, "GET /v1/iot-cards:export?format=xlsx", nil)
}

func TestAlertsAreExportedAsText(t *testing.T) {
	r := start(t)
	account := r.Account("a", nil, Behaviour{})
	iccid := account.Add(1)[0]
	account.AddFault(Fault{ICCID: iccid, Effect: "fail"})
	r.Set("polling.failure.card_alert_threshold", "1")
	r.Config(JSON{"name": "status", "card_status_check_interval": hour})
	r.Eventually("an alert", func() bool { return len(r.Alerts(0)) == 1 })
	r.REST("POST /v1/polling-failure-alerts:batchHandle", JSON{"account": "a", "note": "=1+1"})

	file := string(downloaded(t, r, "/v1/polling-failure-alerts:export?state=ALERT_STATE_HANDLED"))
	assert.Contains(t, file, "card,a,"+iccid+"\t,card_status,handled,1,")
	assert.Contains(t, file, ",'=1+1,")
	assert.Equal(t, 1, strings.Count(string(downloaded(t, r, "/v1/polling-failure-alerts:export?state=ALERT_STATE_OPEN")), "\n"))
}
