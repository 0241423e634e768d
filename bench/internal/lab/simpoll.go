package lab

import (
	"context"
	"errors"
	"net/http"
	"os"
	"slices"
	"time"

	"google.golang.org/grpc"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/bench/internal/role"
	"github.com/simpoll/simpoll/libs/apiclient"
)

// The secrets of an installation that lasts for one scenario, on loopback.
const (
	adminToken   = "admin-token-for-the-benchmark"
	serviceToken = "service-token-for-the-benchmark"
	secretKey    = "YmVuY2htYXJrLWtleS1vZi0zMi1ieXRlcy1sb25nLi4="
)

// Patience is how long work on a whole fleet may take.
const Patience = 30 * time.Minute

// Simpoll is an installation with the shipped settings, and a client of its API.
type Simpoll struct {
	pb.AccountServiceClient
	pb.CardServiceClient
	pb.CheckServiceClient
	pb.PollingConfigServiceClient
	pb.StatsServiceClient
	pb.SystemServiceClient

	Conn *grpc.ClientConn
	// URL is that of the REST API.
	URL string
	// Services are control, the dispatcher and then the executors.
	Services []*Process

	lab      *Lab
	nsqd     *Process
	grpcAddr string
	env      []string
	cards    int
}

// Install empties the servers and starts simpoll, with one executor and no polling config.
// It ends with ctx, or at Close.
func (l *Lab) Install(ctx context.Context, env ...string) (*Simpoll, error) {
	nsqdAddr, nsqdErr := freeAddr()
	grpcAddr, grpcErr := freeAddr()
	nsqdDir, dirErr := os.MkdirTemp(l.Dir, "nsqd")
	if err := errors.Join(nsqdErr, grpcErr, dirErr, l.Empty(ctx)); err != nil {
		return nil, err
	}
	conn, err := apiclient.Dial(grpcAddr, adminToken)
	if err != nil {
		return nil, err
	}
	s := &Simpoll{
		AccountServiceClient: pb.NewAccountServiceClient(conn), CardServiceClient: pb.NewCardServiceClient(conn),
		CheckServiceClient: pb.NewCheckServiceClient(conn), PollingConfigServiceClient: pb.NewPollingConfigServiceClient(conn),
		StatsServiceClient: pb.NewStatsServiceClient(conn), SystemServiceClient: pb.NewSystemServiceClient(conn),
		Conn: conn, lab: l, grpcAddr: grpcAddr,
		env: slices.Concat(env, []string{
			"SIMPOLL_REDIS_URL=" + l.RedisURL, "SIMPOLL_POSTGRES_URL=" + l.PostgresURL, "SIMPOLL_NSQD=" + nsqdAddr,
			"SIMPOLL_GRPC_LISTEN=" + grpcAddr, "SIMPOLL_CONTROL=" + grpcAddr, "SIMPOLL_LOG_LEVEL=warn",
			"SIMPOLL_ADMIN_TOKEN=" + adminToken, "SIMPOLL_SERVICE_TOKEN=" + serviceToken, "SIMPOLL_SECRET_KEY=" + secretKey,
		}),
	}
	if s.nsqd, err = l.built("nsqd", "--tcp-address", nsqdAddr, "--http-address", "127.0.0.1:0", "--https-address", "127.0.0.1:0",
		"--broadcast-address", "127.0.0.1", "--data-path", nsqdDir, "--log-level", "fatal").Start(ctx); err != nil {
		return nil, err
	}
	if s.URL, err = s.start(ctx, role.Control); err != nil {
		return nil, err
	}
	if _, err = s.start(ctx, role.Dispatcher); err != nil {
		return nil, err
	}
	_, err = s.DeletePollingConfig(ctx, &pb.PollingConfigRef{Id: 1})
	return s, errors.Join(err, s.AddExecutor(ctx))
}

// AddExecutor starts one more.
func (s *Simpoll) AddExecutor(ctx context.Context) error {
	_, err := s.start(ctx, role.Executor)
	return err
}

func (s *Simpoll) start(ctx context.Context, service string) (url string, err error) {
	addr, err := freeAddr()
	if err != nil {
		return "", err
	}
	p, err := s.lab.Role(service).With(s.env...).With("SIMPOLL_HTTP_LISTEN=" + addr).Start(ctx)
	if err != nil {
		return "", err
	}
	s.Services, url = append(s.Services, p), "http://"+addr
	return url, p.await(ctx, func() error {
		_, err := Request(ctx, http.MethodGet, url+"/readyz", nil)
		return err
	})
}

// Executor is the one that was started last.
func (s *Simpoll) Executor() *Process { return s.Services[len(s.Services)-1] }

// Pids names all of the installation's processes.
func (s *Simpoll) Pids() Pids { return s.lab.Pids(append(slices.Clone(s.Services), s.nsqd)...) }

// CLI is the command line, pointed at the installation.
func (s *Simpoll) CLI(args ...string) Program {
	return s.lab.built("simpoll", args...).With("SIMPOLL_CONTROL="+s.grpcAddr, "SIMPOLL_TOKEN="+adminToken)
}

// Close ends the installation's processes. Its data stays.
func (s *Simpoll) Close() {
	_ = s.Conn.Close() // Nothing is under way.
	for _, p := range slices.Backward(s.Services) {
		p.Kill()
	}
	s.nsqd.Kill()
}

// Pause holds or releases the calls of some accounts.
func (s *Simpoll) Pause(ctx context.Context, paused bool, accounts ...string) error {
	for _, id := range accounts {
		if _, err := s.UpdateCarrierAccount(ctx, &pb.CarrierAccount{Id: id, Paused: &paused}); err != nil {
			return err
		}
	}
	return nil
}

// AwaitStats waits until a condition holds for every account.
func (s *Simpoll) AwaitStats(ctx context.Context, what string, holds func(*pb.AccountStats) bool) error {
	return Await(ctx, what, Patience, func() (bool, error) {
		stats, err := s.GetPollingStats(ctx, &pb.GetPollingStatsRequest{})
		return !slices.ContainsFunc(stats.GetAccounts(), func(a *pb.AccountStats) bool { return !holds(a) }), err
	})
}

// AwaitLoaded waits until Redis has every card, planned by the configs in force.
func (s *Simpoll) AwaitLoaded(ctx context.Context) error {
	return s.AwaitStats(ctx, "the fleet to be loaded", func(a *pb.AccountStats) bool {
		return a.GetLoadedCards() == a.GetCards() && !a.GetReplanning()
	})
}
