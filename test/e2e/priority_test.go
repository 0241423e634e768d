package e2e

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/simulator"
	"github.com/simpoll/simpoll/test/rig"
)

// callsBefore makes something happen to each card, and gives, in order, how many other calls went out before that card's.
func callsBefore(r *rig.Rig, account *rig.Account, iccids []string, act func(iccid string)) (counts []int) {
	for _, iccid := range iccids {
		act(iccid)
		from := time.Now()
		var record simulator.Record
		r.Eventually("the card's call", func() bool {
			record = account.Record()
			return len(record.For(iccid).Calls) > 0
		})
		counts = append(counts, len(record.Since(from).Until(record.For(iccid).Calls[0].Start).Calls))
		account.AwaitCalls(10)
	}
	slices.Sort(counts)
	return counts
}

// assertSoon leaves room for a busy machine to spoil a few tries.
func assertSoon(t *testing.T, what string, counts []int) {
	t.Helper()
	t.Logf("calls before %s: %v", what, counts)
	assert.LessOrEqual(t, counts[len(counts)-3], 15, what)
}

func TestARequestJumpsABacklog(t *testing.T) {
	r := rig.Start(t, rig.Options{Executors: 2})
	r.Config(JSON{"category": "routine", "card_status_check_interval": hour, "carddata_check_interval": hour})
	account := r.Account("a", nil, Behaviour{})
	account.AddIn("routine", 100_000)
	for _, latency := range []time.Duration{20 * time.Millisecond, 2 * time.Second} {
		account.Adjust(func(b *Behaviour) { b.Latency = latency })
		account.AwaitCalls(100)
		assertSoon(t, "a request", callsBefore(r, account, account.Add(20), func(iccid string) { r.Request("order_paid", iccid) }))
	}
}

func TestSingleWorkPassesBulkJobs(t *testing.T) {
	r := rig.Start(t, rig.Options{Executors: 2})
	r.Config(JSON{"category": "routine", "card_status_check_interval": hour})
	account := r.Account("a", nil, Behaviour{Latency: 20 * time.Millisecond})
	account.AddIn("routine", 100_000)
	account.AddIn("debtor", 20_000)
	r.REST("POST /v1/iot-cards:batchStop", JSON{"filter": JSON{"category": "debtor"}})
	r.REST("POST /v1/checks:trigger", JSON{"filter": JSON{"category": "routine"}})
	r.Eventually("both jobs to run", func() bool {
		lanes := account.Stats().GetLanes()
		return lanes[0].GetCalls() > 20 && lanes[1].GetCalls() > 8
	})
	assertSoon(t, "a resume", callsBefore(r, account, account.Add(12), func(iccid string) { r.REST("POST /v1/iot-cards/"+iccid+":resume", JSON{}) }))
	assertSoon(t, "a request", callsBefore(r, account, account.Add(12), func(iccid string) { r.Request("order_paid", iccid) }))
}

func TestEachLaneKeepsItsShareAndBorrowsTheRest(t *testing.T) {
	r := rig.Start(t, rig.Options{Executors: 2})
	account := r.Account("a", nil, Behaviour{Latency: 20 * time.Millisecond})
	account.AddIn("routine", 10_000)
	wanted := account.Add(1000)
	flooding, stop := context.WithCancel(t.Context())
	var flood sync.WaitGroup
	defer flood.Wait()
	defer stop()
	flood.Go(func() {
		for ticks := time.Tick(200 * time.Millisecond); flooding.Err() == nil; <-ticks {
			_, _ = r.RequestCheck(flooding, &pb.RequestCheckRequest{Scene: "order_paid", Iccids: wanted})
		}
	})
	account.AwaitCalls(20)
	assertFullRate(t, account, 100)

	// A request costs two calls and a routine task one, so sharing out cards would not do.
	r.Config(JSON{"category": "routine", "card_status_check_interval": hour})
	for _, share := range []float64{0.5, 0.8} {
		r.REST("PATCH /v1/polling-carrier-params/a", JSON{"priority_share": share})
		account.AwaitCalls(100)
		from := time.Now()
		account.AwaitCalls(400)
		record := account.Record().Since(from)
		requested := record.Where(func(call simulator.Call) bool { return call.ICCIDs[0] >= wanted[0] })
		got := float64(len(requested.Calls)) / float64(len(record.Calls))
		t.Logf("priority_share %.2f gave %.3f", share, got)
		assert.InDelta(t, share, got, 0.05)
	}
}

func TestOtherSystemsShareTheQuota(t *testing.T) {
	r := rig.Start(t, rig.Options{})
	r.Config(JSON{"card_status_check_interval": hour})
	account := r.Account("a", JSON{"qps": 20}, Behaviour{})
	account.Add(1000)
	account.AwaitCalls(5)
	from, permits := time.Now(), 60
	var greedy sync.WaitGroup
	for range 4 {
		greedy.Go(func() {
			for range permits / 4 {
				_, err := r.AcquirePermit(t.Context(), &pb.AcquirePermitRequest{Account: "a", WaitSeconds: 30})
				assert.NoError(t, err)
			}
		})
	}
	greedy.Wait()
	record := account.Record().Since(from)
	t.Logf("%d calls beside %d permits", len(record.Calls), permits)
	assert.Greater(t, len(record.Calls), 5, "polling goes on")
	assert.LessOrEqual(t, float64(permits+len(record.Calls)), 20*record.To.Sub(from).Seconds()+1)

	account.Patch(JSON{"max_concurrent_calls": 1})
	const acquire = "POST /v1/carrier-accounts/a/permits"
	permit := r.REST(acquire, JSON{})
	r.Refuses(429, acquire, JSON{"wait_seconds": 0.3}, "waited too long")
	assert.Empty(t, account.Watch(500*time.Millisecond).Calls, "the permit holds the one slot")
	r.REST("DELETE /v1/carrier-accounts/a/permits/"+permit["id"].(string), nil)
	account.AwaitCalls(3)
	r.REST(acquire, JSON{"hold_seconds": 0.5})
	account.AwaitCalls(3)
	assert.Empty(t, r.Alerts(0), "waiting for a permit is no failure")
	r.Refuses(404, "POST /v1/carrier-accounts/nobody/permits", JSON{}, "nobody")
}
