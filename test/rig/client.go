package rig

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/apiclient"
)

// Patience is how long a test waits for what should take a moment.
const Patience = 45 * time.Second

// Eventually waits for a condition, and fails the test if it does not come.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for began := time.Now(); !condition(); {
		if time.Since(began) > Patience {
			require.FailNow(t, "gave up waiting for "+what)
		}
		time.Sleep(min(5*time.Millisecond+time.Since(began)/20, 100*time.Millisecond))
	}
}

// Client calls one control, over gRPC and REST.
type Client struct {
	pb.AccountServiceClient
	pb.AlertServiceClient
	pb.CardServiceClient
	pb.CheckServiceClient
	pb.CommandServiceClient
	pb.EventServiceClient
	pb.JobServiceClient
	pb.PollingConfigServiceClient
	pb.StatsServiceClient
	pb.SystemServiceClient

	T          testing.TB
	Conn       *grpc.ClientConn
	URL, Token string
}

// NewClient makes a Client that ends with the test.
func NewClient(t testing.TB, control *Process, token string) *Client {
	conn, err := apiclient.Dial(control.Addr, token)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	control.clients.Store(conn, nil)
	return &Client{
		pb.NewAccountServiceClient(conn), pb.NewAlertServiceClient(conn), pb.NewCardServiceClient(conn), pb.NewCheckServiceClient(conn),
		pb.NewCommandServiceClient(conn), pb.NewEventServiceClient(conn), pb.NewJobServiceClient(conn), pb.NewPollingConfigServiceClient(conn),
		pb.NewStatsServiceClient(conn), pb.NewSystemServiceClient(conn), t, conn, "http://" + control.HTTP, token,
	}
}

// Eventually waits for a condition.
func (c *Client) Eventually(what string, condition func() bool) {
	c.T.Helper()
	Eventually(c.T, what, condition)
}

// JSON is an object of a REST body.
type JSON = map[string]any

// Try makes a REST call such as "GET /v1/events". A body of bytes is sent as it is, and any other as JSON.
func (c *Client) Try(call string, body any) (status int, reply JSON) {
	c.T.Helper()
	data, raw := body.([]byte)
	if !raw && body != nil {
		var err error
		data, err = json.Marshal(body)
		require.NoError(c.T, err)
	}
	method, path, _ := strings.Cut(call, " ")
	request, err := http.NewRequestWithContext(c.T.Context(), method, c.URL+path, bytes.NewReader(data))
	require.NoError(c.T, err)
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(c.T, err, call)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(c.T, err, call)
	require.NoError(c.T, json.Unmarshal(text, &reply), "%s gave %s", call, text)
	return response.StatusCode, reply
}

// REST makes a call that must succeed.
func (c *Client) REST(call string, body any) JSON {
	c.T.Helper()
	status, reply := c.Try(call, body)
	require.Equal(c.T, http.StatusOK, status, "%s: %v", call, reply)
	return reply
}

// Refuses makes a call that must fail with a status, and a message that has each of some words.
func (c *Client) Refuses(wantStatus int, call string, body any, words ...string) {
	c.T.Helper()
	status, reply := c.Try(call, body)
	require.Equal(c.T, wantStatus, status, "%s: %v", call, reply)
	for _, word := range words {
		require.Contains(c.T, reply["message"], word, call)
	}
}

// Set changes a system config.
func (c *Client) Set(key, value string) {
	c.T.Helper()
	c.REST("PUT /v1/system-configs/"+key, JSON{"value": value})
}

// Config creates a polling config, and gives its id.
func (c *Client) Config(fields JSON) int32 {
	c.T.Helper()
	return int32(c.REST("POST /v1/polling-configs", fields)["id"].(float64))
}

// Stats are the installation's.
func (c *Client) Stats() *pb.PollingStats {
	c.T.Helper()
	stats, err := c.GetPollingStats(c.T.Context(), &pb.GetPollingStatsRequest{})
	require.NoError(c.T, err)
	return stats
}

// Card is as stored.
func (c *Client) Card(iccid string) *pb.Card {
	c.T.Helper()
	stored, err := c.GetCard(c.T.Context(), &pb.CardRef{Iccid: iccid})
	require.NoError(c.T, err)
	return stored
}

// State is a card's polling state. Its checks are in their default order.
func (c *Client) State(iccid string) *pb.PollingState {
	c.T.Helper()
	state, err := c.GetPollingState(c.T.Context(), &pb.CardRef{Iccid: iccid})
	require.NoError(c.T, err)
	return state
}

// Request requests a scene's checks.
func (c *Client) Request(scene string, iccids ...string) []*pb.CheckResult {
	c.T.Helper()
	response, err := c.RequestCheck(c.T.Context(), &pb.RequestCheckRequest{Scene: scene, Iccids: iccids})
	require.NoError(c.T, err)
	return response.GetResults()
}

// Events are all of some types, or of every type, oldest first.
func (c *Client) Events(types ...pb.EventType) (all []*pb.Event) {
	c.T.Helper()
	for request := (&pb.ListEventsRequest{Types: types, PageSize: 1000}); ; {
		page, err := c.ListEvents(c.T.Context(), request)
		require.NoError(c.T, err)
		if all, request.After = append(all, page.GetEvents()...), page.GetNextAfter(); len(page.GetEvents()) < 1000 {
			return all
		}
	}
}

// Alerts are the newest thousand in a state, or in any.
func (c *Client) Alerts(state pb.AlertState) []*pb.Alert {
	c.T.Helper()
	page, err := c.ListAlerts(c.T.Context(), &pb.ListAlertsRequest{State: state, PageSize: 1000})
	require.NoError(c.T, err)
	return page.GetAlerts()
}

// AwaitCommand waits for a command to end, and gives it.
func (c *Client) AwaitCommand(id string) (command *pb.Command) {
	c.T.Helper()
	c.Eventually("command "+id+" to end", func() bool {
		var err error
		command, err = c.GetCommand(c.T.Context(), &pb.CommandRef{Id: id})
		return err == nil && command.GetFinishedAt() != nil
	})
	return command
}
