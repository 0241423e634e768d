// Package localdb runs Redis and PostgreSQL as child processes on loopback,
// for development and tests.
package localdb

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"
)

const (
	host         = "127.0.0.1"
	pollInterval = 10 * time.Millisecond
	startTimeout = 5 * time.Minute
	stopTimeout  = time.Minute
	portAttempts = 3
)

// Options describe a server.
type Options struct {
	// Dir holds the server's data, password and log, and nothing else. It is
	// made if missing, and a later server finds the data there again.
	Dir string
	// Port is the port on 127.0.0.1. Zero picks a free one.
	Port int
	// Password is for servers that must share one, such as a primary and its
	// replicas. Empty makes one up. A password already kept in Dir wins.
	Password string
	// Args are added to the server's command line, and override its defaults.
	Args []string
}

// engine is what differs between Redis and PostgreSQL.
type engine interface {
	// launch starts the server's process and hands it the directory's lock.
	launch(ctx context.Context, s *Server, lock *os.File) (*process, error)
	ready(s *Server, pid int) bool
	url(s *Server) string
	// signals gives those for an orderly stop and for a crash.
	signals() (stop, crash syscall.Signal)
}

// Server is a Redis or PostgreSQL child. On Linux it ends with this process,
// however that ends.
type Server struct {
	engine   engine
	dir      string
	port     int
	password string
	args     []string

	mu      sync.Mutex
	process *process
}

func start(ctx context.Context, e engine, opts Options) (*Server, error) {
	if opts.Dir == "" {
		return nil, errors.New("no data directory was given")
	}
	dir, err := filepath.Abs(opts.Dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	s := &Server{engine: e, dir: dir, port: opts.Port, args: opts.Args}
	if s.password, err = keepPassword(s.path("password"), opts.Password); err != nil {
		return nil, err
	}
	// Another process may take a free port before the server binds it.
	for attempt := 1; ; attempt++ {
		if opts.Port == 0 {
			if s.port, err = FreePort(); err != nil {
				return nil, err
			}
		}
		err := s.Start(ctx)
		if err == nil {
			return s, nil
		}
		if opts.Port != 0 || attempt == portAttempts || !errors.Is(err, errEndedEarly) {
			return nil, err
		}
	}
}

// Start runs a stopped or killed server again, on the same port and data, and
// returns once it answers. The context bounds only the wait.
func (s *Server) Start(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()

	lock, err := lockDir(ctx, s.dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	p, err := s.engine.launch(ctx, s, lock)
	if err != nil {
		return err
	}
	for !s.engine.ready(s, p.pid()) {
		select {
		case <-p.done:
			return p.failure(errEndedEarly)
		case <-ctx.Done():
			_, crash := s.engine.signals()
			p.end(crash)
			return p.failure(ctx.Err())
		case <-time.After(pollInterval):
		}
	}
	s.process = p
	return nil
}

// Stop shuts the server down in good order and waits for its end. It does
// nothing to a server that has already ended.
func (s *Server) Stop() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	stop, _ := s.engine.signals()
	if p := s.process; p.end(stop) && p.err != nil {
		return p.failure(p.err)
	}
	return nil
}

// Kill ends the server as a crash would, and waits for its end.
func (s *Server) Kill() {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, crash := s.engine.signals()
	s.process.end(crash)
}

// Done is closed when the server's current process has ended.
func (s *Server) Done() <-chan struct{} { return s.current().done }

// Pid is the id of the server's current process.
func (s *Server) Pid() int { return s.current().pid() }

// URL is what a client connects to. It holds the password.
func (s *Server) URL() string { return s.engine.url(s) }

// Addr is the server's host and port.
func (s *Server) Addr() string { return net.JoinHostPort(host, strconv.Itoa(s.port)) }

// Port is the server's port on 127.0.0.1.
func (s *Server) Port() int { return s.port }

// Password is the server's password.
func (s *Server) Password() string { return s.password }

func (s *Server) current() *process {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.process
}

func (s *Server) path(names ...string) string {
	return filepath.Join(s.dir, filepath.Join(names...))
}

func keepPassword(path, wanted string) (string, error) {
	kept, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if kept = bytes.TrimSpace(kept); len(kept) > 0 {
		return string(kept), nil
	}
	password := cmp.Or(wanted, rand.Text())
	return password, os.WriteFile(path, []byte(password), 0o600)
}

// lockDir keeps two servers out of one directory. The server inherits the
// lock, which so lasts until its last process has gone.
func lockDir(ctx context.Context, dir string) (*os.File, error) {
	const patience = 3 * time.Second // enough for a server that is on its way out
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	lock, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	for {
		err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return lock, nil
		}
		if ctx.Err() != nil {
			lock.Close()
			return nil, fmt.Errorf("%s is in use by another server: %w", dir, err)
		}
		time.Sleep(pollInterval)
	}
}
