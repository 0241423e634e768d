package robustness

import (
	"cmp"
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/simulator"
	"github.com/simpoll/simpoll/libs/testenv"
	"github.com/simpoll/simpoll/test/rig"
)

var (
	soak       = flag.Bool("soak", false, "run TestSoak, which takes about ten minutes")
	soakFaults = flag.Int("faults", 200, "the least number of faults in a soak")
)

// TestMain leaves the soak out unless it is asked for.
func TestMain(m *testing.M) {
	if flag.Parse(); !*soak {
		skip := flag.Lookup("test.skip").Value
		_ = skip.Set(strings.TrimSuffix("^TestSoak$|"+skip.String(), "|")) // Any string is taken.
	}
	m.Run()
}

func TestSoak(t *testing.T) {
	t.Run("polling resumes after a death", pollingResumesAfterADeath)
	t.Run("polling outlasts control and PostgreSQL", func(t *testing.T) {
		t.Parallel()
		pollingOutlastsControlAndPostgres(t)
	})
	t.Run("faults", func(t *testing.T) {
		t.Parallel()
		r := startRun(t, cmp.Or(*seed, rand.Uint64N(1e9)))
		stalls := r.stalls()
		for i, inflicted := 0, 0; inflicted < *soakFaults; i++ {
			faults := r.faults(r.random)
			if i%2 == 1 {
				// A round that loses no data leaves a lost request no excuse.
				faults = slices.DeleteFunc(faults, func(f fault) bool { return f.harm == losesRedis || f.harm == rewindsPostgres })
			}
			inflicted = len(r.round(stalls[min(i, len(stalls)):min(i+1, len(stalls))], faults).Faults)
		}
	})
}

func pollingResumesAfterADeath(t *testing.T) {
	r := rig.Start(t, rig.Options{Dispatchers: 2, Executors: 2, Env: map[string]string{"SIMPOLL_LEASE": lease.String()}})
	r.Config(rig.JSON{"card_status_check_interval": 1})
	account := r.Account("a", rig.JSON{"qps": 50}, simulator.Behaviour{Latency: 500 * time.Millisecond})
	iccids := account.Add(30)
	// The time until the last card is called for again.
	resumesIn := func(victim *rig.Process) (longest time.Duration) {
		account.AwaitCalls(60)
		victim.Kill()
		diedAt := time.Now()
		// Cards that were on their way out are no sign of recovery.
		account.AwaitPolled(diedAt.Add(reaction), iccids...)
		for _, calls := range account.Record().Since(diedAt.Add(reaction)).ByCard() {
			longest = max(longest, calls[0].Start.Sub(diedAt))
		}
		victim.Start()
		victim.AwaitReady()
		return longest
	}
	var executors, dispatchers []time.Duration
	for i := range 3 {
		executors = append(executors, resumesIn(r.Executors[i%2]))
		holder := account.Stats().GetDispatcher()
		leader := slices.IndexFunc(r.Dispatchers, func(p *rig.Process) bool { return strings.Contains(p.Log(), holder) })
		dispatchers = append(dispatchers, resumesIn(r.Dispatchers[leader]))
	}
	t.Logf("with a lease of %s every card was polled again %v after an executor's death, and %v after a dispatcher's", lease, executors, dispatchers)
	assert.LessOrEqual(t, slices.Max(slices.Concat(executors, dispatchers)), lease+2*time.Second)
}

func pollingOutlastsControlAndPostgres(t *testing.T) {
	const outage, step = 2 * time.Minute, 4 * time.Second
	postgres := testenv.PostgresServer(t)
	// The lease is the default one, so that a busy machine loses no result with it.
	r := rig.Start(t, rig.Options{PostgresURL: postgres.URL(), Env: map[string]string{"SIMPOLL_LEASE": "10s"}})
	r.Config(rig.JSON{"carddata_check_interval": 1})
	account := r.Account("a", nil, simulator.Behaviour{})
	iccids := account.Add(10)
	r.Eventually("first readings", func() bool { return len(r.Events()) == len(iccids) })

	r.Controls[0].Stop()
	require.NoError(t, postgres.Stop())
	var figures []int64
	stoppedAt := time.Now()
	for time.Since(stoppedAt) < outage {
		figures = append(figures, 1<<40+int64(len(figures)))
		for _, iccid := range iccids {
			account.UpdateCard(iccid, func(c *simulator.Card) { c.UsedBytes = figures[len(figures)-1] })
		}
		changedAt := time.Now()
		account.AwaitPolled(changedAt, iccids...)
		require.Less(t, time.Since(changedAt), step, "polling goes on")
		time.Sleep(step - time.Since(changedAt))
	}
	calls := len(account.Record().Since(stoppedAt).Calls)

	require.NoError(t, postgres.Start(t.Context()))
	r.Controls[0].Start()
	startedAt := time.Now()
	r.Eventually("the last change to be stored", func() bool {
		cards, err := r.ListCards(t.Context(), &pb.ListCardsRequest{})
		return err == nil && !slices.ContainsFunc(cards.GetCards(), func(c *pb.Card) bool { return c.GetUsedBytes() != figures[len(figures)-1] })
	})
	t.Logf("%d calls in %s without control and PostgreSQL; %d changes stored %s after their return", calls, outage, len(figures)*len(iccids), time.Since(startedAt))
	stored := map[string][]int64{}
	for _, event := range r.Events()[len(iccids):] {
		stored[event.GetIccid()] = append(stored[event.GetIccid()], event.GetNew().GetUsedBytes())
	}
	for _, iccid := range iccids {
		assert.Equal(t, figures, stored[iccid])
	}
}
