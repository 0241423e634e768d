package e2e

import (
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/simpoll/simpoll/libs/simulator"
	"github.com/simpoll/simpoll/test/rig"
)

func TestMetricsAreByAccountAndNeverByCard(t *testing.T) {
	r := start(t, rig.Options{KeepDefaultConfig: true})
	account := r.Account("a", JSON{"qps": 20}, Behaviour{})
	iccids := account.Add(5000)
	r.Refuses(404, "GET /v1/carrier-accounts/nobody", nil)
	for p, series := range map[*rig.Process][]string{
		r.Controls[0]: {
			`simpoll_account_state{account="a",state="healthy"} 1`, `simpoll_account_loaded_cards{account="a"} 5000`,
			`simpoll_account_servable_qps{account="a"} 19.2`, `simpoll_lane_overdue_seconds{account="a",lane="normal"}`,
			`simpoll_processes_alive{role="executor"} 1`, `simpoll_api_calls_total{code="NotFound",method="GetCarrierAccount"} 1`,
		},
		r.Executors[0]: {`simpoll_carrier_calls_total{account="a",result="ok"} 1`, `simpoll_permit_wait_seconds_count{account="a"} 1`},
	} {
		for _, want := range series {
			r.Eventually(want, func() bool {
				_, text := p.Probe("/metrics")
				require.NotContains(t, text, iccids[0])
				return strings.Contains(text, want)
			})
		}
	}
	r.Executors[0].Kill()
	r.Eventually("the stall to show", func() bool {
		_, text := r.Controls[0].Probe("/metrics")
		return strings.Contains(text, `simpoll_account_state{account="a",state="stalled"} 1`)
	})
}

func TestATraceFollowsARequestToTheCarrier(t *testing.T) {
	var spans sync.Map
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		traces := &tracepb.TracesData{} // An export request has the same fields.
		assert.NoError(t, proto.Unmarshal(body, traces))
		for _, resource := range traces.GetResourceSpans() {
			for _, span := range resource.GetScopeSpans()[0].GetSpans() {
				spans.Store(span.GetName(), span)
			}
		}
	}))
	t.Cleanup(collector.Close)
	r := start(t, rig.Options{Env: map[string]string{"OTEL_EXPORTER_OTLP_ENDPOINT": collector.URL, "OTEL_BSP_SCHEDULE_DELAY": "50"}})
	account := r.Account("a", nil, Behaviour{})
	iccid := account.Add(1)[0]
	account.AddFault(Fault{Kind: simulator.Usage, Effect: simulator.Fail})

	const traceID = "0af7651916cd43dd8448eb211c80319c"
	request, err := http.NewRequest(http.MethodPost, r.URL+"/v1/checks:request", strings.NewReader(`{"scene": "order_paid", "iccids": ["`+iccid+`"]}`))
	require.NoError(t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + rig.AdminToken}, "Traceparent": {"00-" + traceID + "-b7ad6b7169203331-01"}}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	assert.Equal(t, traceID, response.Header.Get("X-Request-Id"))

	span := func(name string) *tracepb.Span {
		var found any
		r.Eventually("the span "+name, func() (ok bool) {
			found, ok = spans.Load(name)
			return ok
		})
		return found.(*tracepb.Span)
	}
	served, status, usage := span("simpoll.v1.CheckService/RequestCheck"), span("carrier card_status"), span("carrier carddata")
	assert.Equal(t, traceID, hex.EncodeToString(status.GetTraceId()))
	assert.Equal(t, served.GetSpanId(), status.GetParentSpanId())
	assert.Equal(t, tracepb.Status_STATUS_CODE_ERROR, usage.GetStatus().GetCode())
	r.Eventually("the failure to be logged", func() bool { return strings.Contains(r.Executors[0].Log(), `"request_id":"`+traceID) })
	assert.Contains(t, r.Executors[0].Log(), `"account":"a","iccid":"`+iccid)
}
