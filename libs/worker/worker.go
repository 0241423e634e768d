package worker

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/apiclient"
	"github.com/simpoll/simpoll/libs/certs"
	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/libs/transport"
)

// Worker is a running dispatcher or executor.
type Worker struct {
	*daemon.Service
	Nodes     *transport.Nodes
	Publisher *transport.Publisher
	control   *grpc.ClientConn
}

// Start starts the service, and looks for nsqd until ctx ends. Close it when done.
func Start(ctx context.Context, settings Settings) (*Worker, error) {
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	trust, err := certs.Client(settings.TLSCAFile)
	if err != nil {
		return nil, daemon.Invalid("tls_ca_file", err)
	}
	security := apiclient.WithTLS(nil)
	if settings.ControlTLS {
		security = apiclient.WithTLS(trust)
	}
	control, err := apiclient.Dial(settings.Control, settings.ServiceToken, security)
	if err != nil {
		return nil, daemon.Invalid("control", err)
	}
	service, err := daemon.Start(ctx, settings.Base)
	if err != nil {
		return nil, errors.Join(err, control.Close())
	}
	w := &Worker{Service: service, Nodes: transport.NewNodes(settings.NSQD, settings.NSQLookupd, trust, settings.NSQTLS), control: control}
	w.Publisher = transport.NewPublisher(w.Nodes)
	w.ReadyWhen("nsq", w.Publisher.Ping)
	if len(settings.NSQLookupd) > 0 {
		w.Every(ctx, "asking nsqlookupd", 500*time.Millisecond, w.Nodes.Discover)
	}
	return w, nil
}

// Close waits for the loops, and frees the rest.
func (w *Worker) Close() {
	w.Service.Close()
	w.Publisher.Close()
	_ = w.control.Close()
}

// Account is the latest that control has said of an account.
type Account struct {
	ID     string
	access atomic.Pointer[pb.AccountAccess]
	stop   context.CancelFunc
}

// Access is how to reach the account's carrier.
func (a *Account) Access() *pb.AccountAccess { return a.access.Load() }

// Follow supervises a loop for each account, for as long as the account exists
// and ctx lasts, and returns when all have ended. While control is away, the
// loops go on with what they last heard. heard is called after each snapshot.
func (w *Worker) Follow(ctx context.Context, request *pb.WatchConfigRequest, heard func(), loop func(context.Context, *Account)) {
	var loops sync.WaitGroup
	defer loops.Wait()
	accounts := map[string]*Account{}
	w.watch(ctx, request, func(snapshot *pb.ConfigSnapshot) {
		previous := accounts
		accounts = make(map[string]*Account, len(snapshot.GetAccounts()))
		for _, access := range snapshot.GetAccounts() {
			account, known := previous[access.GetId()]
			if !known {
				account = &Account{ID: access.GetId()}
			}
			account.access.Store(access)
			accounts[account.ID] = account
			delete(previous, account.ID)
			if !known {
				accountCtx, stop := context.WithCancel(ctx)
				account.stop = stop
				loops.Go(func() { w.Supervise(accountCtx, "account", func(ctx context.Context) { loop(ctx, account) }) })
			}
		}
		for _, deleted := range previous {
			deleted.stop()
		}
		heard()
	})
}

func (w *Worker) watch(ctx context.Context, request *pb.WatchConfigRequest, apply func(*pb.ConfigSnapshot)) {
	trouble := daemon.NewTrouble(w.Log, "watching control's config")
	for ok := true; ok; ok = daemon.Sleep(ctx, 100*time.Millisecond) {
		stream, err := pb.NewInternalServiceClient(w.control).WatchConfig(ctx, request)
		for err == nil {
			var snapshot *pb.ConfigSnapshot
			if snapshot, err = stream.Recv(); err == nil {
				trouble.Note(ctx, nil)
				apply(snapshot)
			}
		}
		trouble.Note(ctx, err)
	}
}
