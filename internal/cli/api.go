package cli

import (
	"cmp"
	"context"
	"time"

	"google.golang.org/grpc"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/apiclient"
	"github.com/simpoll/simpoll/libs/daemon"
)

// api is control's services. It dials at the first call, when the flags have been read.
type api struct {
	address, token string
	timeout        time.Duration
	conn           *grpc.ClientConn

	access   pb.AccessServiceClient
	accounts pb.AccountServiceClient
	alerts   pb.AlertServiceClient
	cards    pb.CardServiceClient
	checks   pb.CheckServiceClient
	commands pb.CommandServiceClient
	configs  pb.PollingConfigServiceClient
	doctor   pb.DoctorServiceClient
	events   pb.EventServiceClient
	jobs     pb.JobServiceClient
	stats    pb.StatsServiceClient
	system   pb.SystemServiceClient
	transfer pb.TransferServiceClient
	webhooks pb.WebhookServiceClient
}

func newAPI() *api {
	c := &api{}
	c.access = pb.NewAccessServiceClient(c)
	c.accounts = pb.NewAccountServiceClient(c)
	c.alerts = pb.NewAlertServiceClient(c)
	c.cards = pb.NewCardServiceClient(c)
	c.checks = pb.NewCheckServiceClient(c)
	c.commands = pb.NewCommandServiceClient(c)
	c.configs = pb.NewPollingConfigServiceClient(c)
	c.doctor = pb.NewDoctorServiceClient(c)
	c.events = pb.NewEventServiceClient(c)
	c.jobs = pb.NewJobServiceClient(c)
	c.stats = pb.NewStatsServiceClient(c)
	c.system = pb.NewSystemServiceClient(c)
	c.transfer = pb.NewTransferServiceClient(c)
	c.webhooks = pb.NewWebhookServiceClient(c)
	return c
}

func (c *api) dial() (err error) {
	if c.conn != nil {
		return nil
	}
	if c.token == "" {
		c.token, err = daemon.Secret("SIMPOLL_TOKEN")
	}
	security, securityErr := apiclient.TLSFromEnv()
	if err := cmp.Or(err, securityErr); err != nil {
		return fail(exitUsage, "%v", err)
	}
	if c.conn, err = apiclient.Dial(c.address, c.token, security); err != nil {
		return fail(exitUsage, "--control: %v", err)
	}
	return nil
}

func (c *api) close() {
	if c.conn != nil {
		_ = c.conn.Close()
	}
}

// Invoke gives a call --timeout, beyond any wait that its request asks for.
func (c *api) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	if err := c.dial(); err != nil {
		return err
	}
	timeout := c.timeout
	if waiting, ok := request.(interface{ GetWaitSeconds() float64 }); ok {
		timeout += seconds(waiting.GetWaitSeconds())
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return c.conn.Invoke(ctx, method, request, reply, options...)
}

// NewStream starts a call that may last for any time.
func (c *api) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	if err := c.dial(); err != nil {
		return nil, err
	}
	return c.conn.NewStream(ctx, desc, method, options...)
}
