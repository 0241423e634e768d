package carriertest

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/simulator"
)

// Traits is what the suite expects of a connector, where carriers differ.
type Traits struct {
	// BadCredentials is the kind of error that wrong credentials give.
	BadCredentials carrier.Kind
	// UnknownCard is the kind of error that a command for an unknown card gives.
	UnknownCard carrier.Kind
	// Lacks holds the statuses that the carrier does not have.
	Lacks []card.Status
}

const iccid = "898604A1000000000001"

type suite struct {
	connector carrier.Connector
	spec      carrier.Spec
	traits    Traits
}

// Conform runs the suite against the simulator's format of the connector's name.
func Conform(t *testing.T, connector carrier.Connector, traits Traits) {
	s := suite{connector: connector, spec: connector.Spec(), traits: traits}
	t.Run("refuses a bad account", s.refusesBadAccount)
	t.Run("reads every status", s.readsEveryStatus)
	t.Run("bad credentials", s.badCredentials)
	t.Run("expired token", s.expiredToken)
	t.Run("errors hold no secret", s.errorsHoldNoSecret)
	t.Run("keeps the cause of an error", s.keepsCause)
	for _, check := range slices.Sorted(maps.Keys(s.spec.Reads)) {
		t.Run(check.String(), func(t *testing.T) {
			t.Run("gives the carrier's values", func(t *testing.T) { s.givesValues(t, check) })
			t.Run("a bad card fails alone", func(t *testing.T) { s.badCardFailsAlone(t, check) })
			t.Run("account faults", func(t *testing.T) { s.accountFaults(t, check) })
			t.Run("nonsense is no value", func(t *testing.T) { s.nonsenseIsNoValue(t, check) })
		})
	}
	if s.spec.Commands {
		t.Run("stops and resumes", s.stopsAndResumes)
		t.Run("refused commands", s.refusedCommands)
	}
}

func (s suite) simulator(t *testing.T) *simulator.Simulator {
	sim, err := simulator.New(simulator.Options{Format: s.spec.Name, Record: 1000})
	require.NoError(t, err)
	t.Cleanup(sim.Close)
	return sim
}

func (s suite) open(t *testing.T, options ...Option) (Client, *simulator.Simulator) {
	sim := s.simulator(t)
	return Open(t, s.connector, sim, sim.Credentials(), options...), sim
}

func (s suite) batch(check card.Check) []carrier.Card {
	cards := make([]carrier.Card, s.spec.Reads[check].BatchSize)
	for i := range cards {
		cards[i].ICCID = fmt.Sprintf("89860400000000%06d", i)
	}
	return cards
}

func (s suite) refusesBadAccount(t *testing.T) {
	for _, field := range s.spec.Credentials {
		credentials := DemoCredentials(s.connector)
		delete(credentials, field.Name)
		_, err := s.connector.Open(carrier.Account{BaseURL: "http://127.0.0.1", Credentials: credentials}, carrier.Env{})
		if field.Optional {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, field.Name)
		}
	}
	_, err := s.connector.Open(carrier.Account{BaseURL: "127.0.0.1", Credentials: DemoCredentials(s.connector)}, carrier.Env{})
	require.ErrorContains(t, err, "base_url")
}

func (s suite) givesValues(t *testing.T, check card.Check) {
	client, sim := s.open(t)
	cards := s.batch(check)
	for _, used := range []int64{0, 1, 123_456_789, 5<<40 + 1} {
		for i, c := range cards {
			sim.UpdateCard(c.ICCID, func(c *simulator.Card) { c.UsedBytes, c.Realname = used+int64(i), used%2 == 0 })
		}
		results, err := client.Read(t.Context(), check, cards)
		require.NoError(t, err)
		require.Len(t, results, len(cards))
		for _, result := range results {
			require.NoError(t, result.Err)
			promised := s.spec.Reads[check].Settles | card.ChecksOf(check)
			require.Equal(t, promised, result.Values.Has&promised, "the checks that the spec says are settled")
			truth, _ := sim.Card(result.ICCID)
			requireTrue(t, truth, result)
		}
	}
	for _, call := range sim.Record().Of(simulator.Kind(check.String())).Calls {
		require.Len(t, call.ICCIDs, len(cards), "a batch is one call")
	}
}

// requireTrue requires that whatever a result says is so.
func requireTrue(t *testing.T, truth simulator.Card, result carrier.Result) {
	t.Helper()
	got := result.Values
	want := card.Values{Has: got.Has, Status: truth.Status, UsedBytes: truth.UsedBytes, Realname: truth.Realname}
	if got.Package.Name != "" {
		want.Package.Name = truth.PackageName
	}
	if got.Package.Total.Known {
		want.Package.Total, want.Package.Remaining = card.KnownBytes(truth.PackageBytes), card.KnownBytes(truth.RemainingBytes())
	}
	if !got.Package.ExpiresAt.IsZero() {
		want.Package.ExpiresAt = truth.PackageExpiresAt
	}
	for check := range got.Has.All() {
		require.True(t, got.Same(&want, check), "%s: got %+v of %+v", check, got, truth)
	}
	require.Equal(t, got.Has.Has(card.CheckPackage), got.Package != card.Package{})
	require.Zero(t, got.UsageAsOf, "the simulator's usage is live")
	require.Contains(t, []string{"", truth.MSISDN}, result.MSISDN)
}

func (s suite) readsEveryStatus(t *testing.T) {
	client, sim := s.open(t)
	for status := card.StatusTestReady; status <= card.StatusTerminated; status++ {
		if !slices.Contains(s.traits.Lacks, status) {
			sim.UpdateCard(iccid, func(c *simulator.Card) { c.Status = status })
			assert.Equal(t, status, client.Values(card.CheckStatus, iccid).Status)
		}
	}
}

func (s suite) badCardFailsAlone(t *testing.T, check card.Check) {
	cards := s.batch(check)
	bad := cards[0].ICCID
	for _, effect := range []simulator.Effect{simulator.Fail, simulator.Unknown, simulator.Omit} {
		client, sim := s.open(t)
		sim.AddFault(simulator.Fault{ICCID: bad, Kind: simulator.Kind(check.String()), Effect: effect})
		results, err := client.Read(t.Context(), check, cards)
		require.NoError(t, err, effect)
		good := 0
		for _, result := range results {
			if result.ICCID != bad {
				require.NoError(t, result.Err)
				good++
				continue
			}
			require.Error(t, result.Err, effect)
			require.Contains(t, []carrier.Kind{carrier.Rejected, carrier.Final}, carrier.KindOf(result.Err), effect)
			require.Zero(t, result.Values, effect)
		}
		require.Equal(t, len(cards)-1, good, effect)
	}
}

func (s suite) stopsAndResumes(t *testing.T) {
	client, sim := s.open(t)
	for _, action := range []card.Action{card.Stop, card.Stop, card.Resume} {
		require.NoError(t, client.Do(action, iccid))
		truth, _ := sim.Card(iccid)
		require.Equal(t, action.Goal(), truth.Status)
	}
	require.Len(t, sim.Record().Of(simulator.Stop, simulator.Resume).Calls, 3)
}

func (s suite) refusedCommands(t *testing.T) {
	client, sim := s.open(t)
	for effect, kind := range map[simulator.Effect]carrier.Kind{
		simulator.Fail:     carrier.Rejected,
		simulator.TooSoon:  carrier.Rejected,
		simulator.Unknown:  s.traits.UnknownCard,
		simulator.FailCall: carrier.Unavailable,
	} {
		sim.ClearFaults()
		sim.AddFault(simulator.Fault{Kind: simulator.Stop, Effect: effect})
		RequireKind(t, kind, client.Do(card.Stop, iccid))
	}
	sim.ClearFaults()
	sim.Adjust(func(b *simulator.Behaviour) { b.CommandGap = time.Hour })
	require.NoError(t, client.Do(card.Stop, iccid))
	RequireKind(t, carrier.Rejected, client.Do(card.Resume, iccid))
}
