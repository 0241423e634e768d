// Package transport carries leases from dispatchers to executors over NSQ, on a
// topic for each account. It may lose, repeat or delay them without harm.
package transport

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nsqio/go-nsq"

	"github.com/simpoll/simpoll/libs/daemon"
)

// Channel is the one on which all executors share an account's topic.
const Channel = "executor"

// Topic is an account's.
func Topic(account string) string { return "simpoll." + account }

const netTimeout = time.Second

func (n *Nodes) newConfig() *nsq.Config {
	config := nsq.NewConfig()
	config.TlsV1, config.TlsConfig = n.secure, n.trust.Clone()
	config.DialTimeout, config.WriteTimeout = netTimeout, netTimeout
	config.HeartbeatInterval, config.ReadTimeout = 15*time.Second, 20*time.Second
	// The defaults would drop a message's sixth delivery, pause after an error,
	// hold a lone message for 250 ms, and reconnect after a minute.
	config.MaxAttempts, config.MaxBackoffDuration, config.OutputBufferSize = 0, 0, -1
	config.LookupdPollInterval = 250 * time.Millisecond
	return config
}

// Nodes is the set of nsqd: those listed, and those that any nsqlookupd knows.
type Nodes struct {
	listed, lookupds []string
	trust            *tls.Config
	secure           bool
	client           *http.Client
	changed          daemon.Broadcast

	mu        sync.Mutex
	addresses []string
}

// NewNodes takes nsqd TCP addresses and nsqlookupd HTTP addresses. trust is
// for an nsqlookupd's https:// URL and, if secure is set, for every nsqd.
func NewNodes(nsqds, lookupds []string, trust *tls.Config, secure bool) *Nodes {
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: trust.Clone()}}
	return &Nodes{listed: nsqds, lookupds: lookupds, addresses: nsqds, trust: trust, secure: secure, client: client}
}

func (n *Nodes) current() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.addresses
}

// Discover asks the nsqlookupds once. Unless all answer, it forgets no nsqd.
func (n *Nodes) Discover(ctx context.Context) error {
	found := slices.Clone(n.listed)
	var failures error
	for _, lookupd := range n.lookupds {
		addresses, err := n.lookUp(ctx, lookupd)
		found, failures = append(found, addresses...), errors.Join(failures, err)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	// A restarted nsqlookupd knows no one for a while.
	if failures != nil || len(found) == 0 {
		found = append(found, n.addresses...)
	}
	slices.Sort(found)
	if found = slices.Compact(found); !slices.Equal(found, n.addresses) {
		n.addresses = found
		n.changed.Send()
	}
	return failures
}

func (n *Nodes) lookUp(ctx context.Context, lookupd string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, netTimeout)
	defer cancel()
	if !strings.Contains(lookupd, "://") {
		lookupd = "http://" + lookupd
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(lookupd, "/")+"/nodes", nil)
	if err != nil {
		return nil, err
	}
	response, err := n.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var reply struct {
		Producers []struct {
			Host string `json:"broadcast_address"`
			Port int    `json:"tcp_port"`
		} `json:"producers"`
	}
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil || response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s does not answer as an nsqlookupd's HTTP address (%s)", lookupd, response.Status)
	}
	var addresses []string
	for _, producer := range reply.Producers {
		addresses = append(addresses, net.JoinHostPort(producer.Host, strconv.Itoa(producer.Port)))
	}
	return addresses, nil
}

var errNoNodes = errors.New("no nsqd is known")
