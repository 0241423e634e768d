package main

import (
	"bufio"
	"context"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/internal/dev"
	"github.com/simpoll/simpoll/libs/apiclient"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/simulator"
)

const (
	token       = "the-example-backends-token"
	iccid       = "89860400000000000011"
	anyLoopback = "127.0.0.1:0"
)

func TestBackendHearsWhatChangedWhileItWasAway(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	carrier, err := dev.StartCarrier(anyLoopback, simulator.Options{})
	require.NoError(t, err)
	defer carrier.Close()

	options := dev.Options{Dir: t.TempDir(), GRPCListen: anyLoopback, HTTPListen: anyLoopback, AdminToken: token}
	var finished bool
	require.NoError(t, dev.Run(ctx, options, func(access dev.Access) error {
		defer cancel()
		conn, err := apiclient.Dial(access.Control, token)
		require.NoError(t, err)
		defer conn.Close()
		// With no config, only requests read the card.
		_, err = pb.NewPollingConfigServiceClient(conn).DeletePollingConfig(ctx, &pb.PollingConfigRef{Id: 1})
		require.NoError(t, err)
		_, err = pb.NewAccountServiceClient(conn).CreateCarrierAccount(ctx, &pb.CarrierAccount{
			Id: "main", Connector: new("http"), BaseUrl: &carrier.URL, Credentials: carrier.Credentials(), Qps: new(50.0),
		})
		require.NoError(t, err)
		_, err = pb.NewCardServiceClient(conn).BatchUpsertCards(ctx, &pb.BatchUpsertCardsRequest{Cards: []*pb.CardInput{{Iccid: iccid, Account: "main"}}})
		require.NoError(t, err)
		cursor := cursorFile(filepath.Join(t.TempDir(), "cursor"))

		err = run(ctx, access.Control, "wrong", cursor, nil, io.Discard)
		assert.Equal(t, codes.Unauthenticated, status.Code(err))

		first := runUntil(ctx, t, access.Control, cursor, []string{iccid, "89860400000000000099"}, "has used")
		assert.Contains(t, first, "requested "+iccid+": CHECK_OUTCOME_QUEUED")
		assert.Contains(t, first, "requested 89860400000000000099: CHECK_OUTCOME_UNKNOWN_CARD")
		assert.Contains(t, first, iccid+" is CARD_STATUS_ACTIVE")

		carrier.UpdateCard(iccid, func(c *simulator.Card) { c.Status = card.StatusSuspended })
		_, err = pb.NewCheckServiceClient(conn).RequestCheck(ctx, &pb.RequestCheckRequest{Scene: "device_operation", Iccids: []string{iccid}, WaitSeconds: 60})
		require.NoError(t, err)

		second := runUntil(ctx, t, access.Control, cursor, nil, iccid+" is CARD_STATUS_SUSPENDED")
		assert.NotContains(t, second, "CARD_STATUS_ACTIVE", "an event before the cursor came again")
		finished = true
		return nil
	}))
	require.True(t, finished, "simpoll did not start in time")
}

// runUntil runs the backend until it has printed a text, and returns all that it printed.
func runUntil(ctx context.Context, t *testing.T, address string, cursor cursorFile, order []string, text string) string {
	t.Helper()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(run(ctx, address, token, cursor, order, writer)) }()
	var printed strings.Builder
	lines := bufio.NewScanner(reader)
	for lines.Scan() {
		if printed.WriteString(lines.Text() + "\n"); strings.Contains(lines.Text(), text) {
			cancel()
		}
	}
	require.NoError(t, lines.Err())
	require.Contains(t, printed.String(), text)
	return printed.String()
}
