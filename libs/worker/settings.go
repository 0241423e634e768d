// Package worker is what dispatchers and executors share: their settings, and
// following control's list of accounts.
package worker

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/simpoll/simpoll/libs/daemon"
)

// Settings are those of a dispatcher or an executor.
type Settings struct {
	daemon.Base
	Control    string   `koanf:"control"`
	NSQD       []string `koanf:"nsqd"`
	NSQLookupd []string `koanf:"nsqlookupd"`
	ControlTLS bool     `koanf:"control_tls"`
	NSQTLS     bool     `koanf:"nsq_tls"`

	// Lease is how long a dead process keeps its cards, and a dead dispatcher its accounts.
	Lease time.Duration `koanf:"lease"`
	// RenewInterval is a third of the lease if unset.
	RenewInterval time.Duration `koanf:"renew_interval"`
	// DispatchInterval is the longest that an account's loop sleeps.
	DispatchInterval time.Duration `koanf:"dispatch_interval"`
	NSQMsgTimeout    time.Duration `koanf:"nsq_msg_timeout"`
	// TaskTimeout is the sum of a task's waits and step timeouts if unset.
	TaskTimeout   time.Duration `koanf:"task_timeout"`
	ShutdownGrace time.Duration `koanf:"shutdown_grace"`
}

// Defaults are the settings before any file or variable.
func Defaults(httpListen string) Settings {
	return Settings{
		Base:             daemon.Base{HTTPListen: httpListen, LogLevel: "info"},
		Control:          "127.0.0.1:7700",
		Lease:            10 * time.Second,
		DispatchInterval: 3 * time.Second,
		NSQMsgTimeout:    time.Minute,
		ShutdownGrace:    20 * time.Second,
	}
}

// Renewal is how often leases are renewed.
func (s *Settings) Renewal() time.Duration { return cmp.Or(s.RenewInterval, s.Lease/3) }

// Validate checks the settings, and names each bad one.
func (s *Settings) Validate() error {
	failures := []error{
		s.Base.Validate(),
		daemon.Invalid("control", daemon.Required(s.Control)),
		daemon.Invalid("lease", between(s.Lease, 2*time.Second, time.Hour)),
		daemon.Invalid("dispatch_interval", between(s.DispatchInterval, time.Millisecond, time.Hour)),
		daemon.Invalid("nsq_msg_timeout", between(s.NSQMsgTimeout, time.Second, 15*time.Minute)),
		daemon.Invalid("shutdown_grace", between(s.ShutdownGrace, 0, time.Hour)),
	}
	if s.TaskTimeout != 0 {
		failures = append(failures, daemon.Invalid("task_timeout", between(s.TaskTimeout, time.Second, 24*time.Hour)))
	}
	if err := between(s.RenewInterval, 10*time.Millisecond, s.Lease/2); s.RenewInterval != 0 && err != nil {
		failures = append(failures, daemon.Invalid("renew_interval", fmt.Errorf("%w, which is half of SIMPOLL_LEASE", err)))
	}
	if len(s.NSQD)+len(s.NSQLookupd) == 0 {
		failures = append(failures, daemon.Invalid("nsqd", errors.New("it or SIMPOLL_NSQLOOKUPD must be set")))
	}
	for i, address := range s.NSQD {
		s.NSQD[i] = strings.TrimSpace(address)
		failures = append(failures, daemon.Invalid("nsqd", daemon.Address(s.NSQD[i])))
	}
	for i, address := range s.NSQLookupd {
		s.NSQLookupd[i] = strings.TrimSpace(address)
		if !strings.HasPrefix(s.NSQLookupd[i], "http") {
			failures = append(failures, daemon.Invalid("nsqlookupd", daemon.Address(s.NSQLookupd[i])))
		}
	}
	return errors.Join(failures...)
}

func between(d, low, high time.Duration) error {
	if d < low || d > high {
		return fmt.Errorf("%s is not from %s to %s", d, low, high)
	}
	return nil
}
