package transport

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/nsqio/go-nsq"
	"google.golang.org/protobuf/proto"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/daemon"
)

// A message is held only until its lease is acquired, so a few at a time suffice.
const inFlight = 4

// Subscription describes the consuming of one account's topic.
type Subscription struct {
	Account        string
	MessageTimeout time.Duration
	// Take returns false to leave a lease for another executor.
	Take func(*pb.Dispatch) bool
}

// Subscribe consumes from every nsqd until ctx ends. Each has a consumer of its
// own, because go-nsq stalls when it shares one's allowance among several.
func (n *Nodes) Subscribe(ctx context.Context, s Subscription) {
	var consumers sync.WaitGroup
	defer consumers.Wait()
	stops := map[string]context.CancelFunc{}
	for {
		changed, addresses := n.changed.Next(), n.current()
		for address, stop := range stops {
			if !slices.Contains(addresses, address) {
				stop()
				delete(stops, address)
			}
		}
		for _, address := range addresses {
			if stops[address] == nil {
				nodeCtx, stop := context.WithCancel(ctx)
				stops[address] = stop
				consumers.Go(func() { s.consume(nodeCtx, address, n.newConfig()) })
			}
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

func (s Subscription) consume(ctx context.Context, address string, config *nsq.Config) {
	config.MaxInFlight, config.MsgTimeout = inFlight, s.MessageTimeout
	consumer, err := nsq.NewConsumer(Topic(s.Account), Channel, config)
	if err != nil {
		panic(err) // Account ids and the settings are validated to suit NSQ.
	}
	consumer.SetLogger(nil, nsq.LogLevelMax)
	consumer.AddConcurrentHandlers(nsq.HandlerFunc(func(message *nsq.Message) error {
		dispatch := &pb.Dispatch{}
		if proto.Unmarshal(message.Body, dispatch) == nil && !s.Take(dispatch) {
			message.RequeueWithoutBackoff(0)
		}
		return nil
	}), inFlight)
	// go-nsq reconnects by itself, but only once it has connected.
	go func() {
		for consumer.ConnectToNSQD(address) != nil && daemon.Sleep(ctx, config.LookupdPollInterval) { //nolint:revive // The condition is the work.
		}
	}()
	<-ctx.Done()
	consumer.Stop()
	select {
	case <-consumer.StopChan:
	case <-time.After(netTimeout):
	}
}
