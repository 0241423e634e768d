package transport

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nsqio/go-nsq"
	"google.golang.org/protobuf/proto"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

// An nsqd that has failed is left alone for this long, if there is another.
const benchFor = 2 * time.Second

// Publisher sends to each nsqd in turn.
type Publisher struct {
	nodes *Nodes

	mu        sync.Mutex
	producers map[string]*producer
	turn      int
}

type producer struct {
	*nsq.Producer
	failedAt time.Time
	// awaitsTLS is set until a handshake. go-nsq would go on in plain text with an nsqd that has no certificate.
	awaitsTLS atomic.Bool
}

var errNoTLS = errors.New("it does not offer TLS: give it --tls-cert and --tls-key")

func newProducer(address string, config *nsq.Config) (p *producer, err error) {
	p = &producer{}
	p.awaitsTLS.Store(config.TlsV1)
	config.TlsConfig.VerifyConnection = func(tls.ConnectionState) error {
		p.awaitsTLS.Store(false)
		return nil
	}
	if p.Producer, err = nsq.NewProducer(address, config); err == nil {
		p.SetLogger(nil, nsq.LogLevelMax)
	}
	return p, err
}

func (p *producer) use(send func(*nsq.Producer) error) error {
	if p.awaitsTLS.Load() {
		if err := p.Ping(); err != nil || p.awaitsTLS.Load() {
			return cmp.Or(err, errNoTLS)
		}
	}
	return send(p.Producer)
}

// NewPublisher makes a Publisher, which connects on first use. Close it when done.
func NewPublisher(nodes *Nodes) *Publisher {
	return &Publisher{nodes: nodes, producers: map[string]*producer{}}
}

// Publish offers a lease to an account's executors. After an error it may still arrive.
func (p *Publisher) Publish(ctx context.Context, account string, dispatch *pb.Dispatch) error {
	body, err := proto.Marshal(dispatch)
	if err != nil {
		return err
	}
	return p.onAny(ctx, func(to *nsq.Producer) error { return to.Publish(Topic(account), body) })
}

// Ping fails unless some nsqd answers.
func (p *Publisher) Ping(ctx context.Context) error { return p.onAny(ctx, (*nsq.Producer).Ping) }

func (p *Publisher) onAny(ctx context.Context, send func(*nsq.Producer) error) error {
	candidates, err := p.candidates()
	for _, to := range candidates {
		// go-nsq takes no context, and a frozen nsqd would hold it for long.
		done := make(chan error, 1)
		go func() { done <- to.use(send) }()
		select {
		case err = <-done:
		case <-time.After(netTimeout):
			err = context.DeadlineExceeded
		case <-ctx.Done():
			return ctx.Err()
		}
		if err == nil {
			return nil
		}
		err = fmt.Errorf("nsqd %s: %w", to, err)
		p.mu.Lock()
		to.failedAt = time.Now()
		p.mu.Unlock()
	}
	return err
}

// candidates are all the producers, with the next in turn first and the benched last.
func (p *Publisher) candidates() ([]*producer, error) {
	addresses := p.nodes.current()
	p.mu.Lock()
	defer p.mu.Unlock()
	for address, gone := range p.producers {
		if !slices.Contains(addresses, address) {
			delete(p.producers, address)
			go gone.Stop()
		}
	}
	p.turn++
	var fit, benched []*producer
	for i := range addresses {
		address := addresses[(p.turn+i)%len(addresses)]
		if p.producers[address] == nil {
			made, err := newProducer(address, p.nodes.newConfig())
			if err != nil {
				return nil, err
			}
			p.producers[address] = made
		}
		if to := p.producers[address]; time.Since(to.failedAt) < benchFor {
			benched = append(benched, to)
		} else {
			fit = append(fit, to)
		}
	}
	if len(addresses) == 0 {
		return nil, errNoNodes
	}
	return append(fit, benched...), nil
}

// Close ends the connections.
func (p *Publisher) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, producer := range p.producers {
		go producer.Stop() // It would wait for a frozen nsqd.
	}
}
