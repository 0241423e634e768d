// Package trial carries the test of an account from any control replica to any
// executor, and its result back. A test holds credentials, so all that passes
// through Redis is encrypted, and soon expires.
package trial

import (
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
	"google.golang.org/protobuf/proto"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/libs/keyspace"
)

const (
	listKey     = "sp:trials"
	replyPrefix = "sp:trial:"
	// slack is how long a test may wait for an executor, and its result for control.
	slack     = 5 * time.Second
	lookEvery = 50 * time.Millisecond
)

// Why a test has no result.
var (
	ErrNoExecutor = errors.New("no executor is alive, and the test needs one: start an executor")
	ErrNotTaken   = errors.New("no executor took the test: check that the executors have control's SIMPOLL_SERVICE_TOKEN")
	ErrLost       = errors.New("the executor that had the test has gone: try again")
)

// Mailbox is both ends of the way.
type Mailbox struct {
	rdb  redis.UniversalClient
	aead cipher.AEAD
}

// NewMailbox derives its key from the service token, which both ends have.
func NewMailbox(rdb redis.UniversalClient, serviceToken string) *Mailbox {
	// None of these can fail with a key of 32 bytes.
	key, _ := hkdf.Key(sha256.New, []byte(serviceToken), nil, "simpoll account test", 32)
	block, _ := aes.NewCipher(key)
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return &Mailbox{rdb, aead}
}

// Ask has an executor run a test, and waits for its result.
func (m *Mailbox) Ask(ctx context.Context, t *pb.Trial) (*pb.TestCarrierAccountResponse, error) {
	if alive, err := keyspace.Executors.Alive(ctx, m.rdb); len(alive) == 0 {
		return nil, cmp.Or(err, ErrNoExecutor)
	}
	t.Id = rand.Text()
	sealed, err := m.seal(listKey, t)
	if err != nil {
		return nil, err
	}
	if _, err := m.rdb.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
		pipe.RPush(ctx, listKey, sealed)
		pipe.Expire(ctx, listKey, slack)
		return nil
	}); err != nil {
		return nil, err
	}
	defer m.rdb.LRem(context.WithoutCancel(ctx), listKey, 1, sealed)
	return m.await(ctx, replyPrefix+t.GetId())
}

func (m *Mailbox) await(ctx context.Context, key string) (*pb.TestCarrierAccountResponse, error) {
	for sentAt := time.Now(); daemon.Sleep(ctx, lookEvery); {
		reply := &pb.TestCarrierAccountResponse{}
		switch err := m.open(key, m.rdb.Get(ctx, key), reply); {
		case errors.Is(err, redis.Nil) && time.Since(sentAt) < slack:
			continue
		case errors.Is(err, redis.Nil):
			return nil, ErrNotTaken
		case err != nil || len(reply.GetReads()) > 0:
			return reply, err
		}
		alive, err := keyspace.Executors.Alive(ctx, m.rdb)
		if !slices.ContainsFunc(alive, func(p keyspace.Process) bool { return p.ID == reply.GetExecutor() }) {
			return nil, cmp.Or(err, ErrLost)
		}
	}
	return nil, ctx.Err()
}

// Serve starts the tests that are waiting. run must make at least one read.
func (m *Mailbox) Serve(ctx context.Context, executor *daemon.Service, run func(context.Context, *pb.Trial) []*pb.TestCarrierAccountResponse_Read) error {
	for {
		t := &pb.Trial{}
		switch err := m.open(listKey, m.rdb.LPop(ctx, listKey), t); {
		case errors.Is(err, redis.Nil):
			return nil
		case err != nil:
			return err
		}
		// A reply without reads says who has the test.
		wait, reply := time.Duration(t.GetWaitSeconds()*float64(time.Second)), &pb.TestCarrierAccountResponse{Executor: executor.ID}
		if err := m.reply(ctx, t, reply, wait+slack); err != nil {
			return err
		}
		executor.Go(ctx, "testing an account", func(ctx context.Context) {
			running, cancel := context.WithTimeoutCause(ctx, wait, fmt.Errorf("the test's %v ran out", wait))
			defer cancel()
			reply.Reads = run(running, t)
			reply.Ok = !slices.ContainsFunc(reply.GetReads(), func(read *pb.TestCarrierAccountResponse_Read) bool { return read.GetValues() == nil })
			_ = m.reply(ctx, t, reply, slack) // Otherwise the first reply expires, and control gives up.
		})
	}
}

func (m *Mailbox) reply(ctx context.Context, t *pb.Trial, reply *pb.TestCarrierAccountResponse, ttl time.Duration) error {
	key := replyPrefix + t.GetId()
	sealed, err := m.seal(key, reply)
	if err != nil {
		return err
	}
	return m.rdb.Set(ctx, key, sealed, ttl).Err()
}

func (m *Mailbox) seal(key string, message proto.Message) ([]byte, error) {
	plain, err := proto.Marshal(message)
	return m.aead.Seal(nil, nil, plain, []byte(key)), err
}

func (m *Mailbox) open(key string, stored *redis.StringCmd, into proto.Message) error {
	sealed, err := stored.Bytes()
	if err != nil {
		return err
	}
	plain, err := m.aead.Open(nil, nil, sealed, []byte(key))
	if err != nil {
		return errors.New("a test was encrypted under another service token")
	}
	return proto.Unmarshal(plain, into)
}
