package localdb

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// StartRedis runs Redis and returns once it answers. The context bounds only
// the wait. Options.Args are redis-server's, such as "--appendonly", "yes" or
// "--sentinel", "monitor", "main", "127.0.0.1", "6379", "1". A cluster node
// also needs a "--cluster-port", as the default may lie beyond 65535.
func StartRedis(ctx context.Context, opts Options) (*Server, error) {
	program, err := find("redis-server")
	if err != nil {
		return nil, err
	}
	return start(ctx, redis{program}, opts)
}

type redis struct{ program string }

func (r redis) launch(_ context.Context, s *Server, lock *os.File) (*process, error) {
	// In a file, the password stays out of the process list.
	config := fmt.Appendf(nil, "requirepass %q\nmasterauth %[1]q\n", s.password)
	if err := os.WriteFile(s.path("redis.conf"), config, 0o600); err != nil {
		return nil, err
	}
	args := []string{s.path("redis.conf"), "--bind", host, "--port", strconv.Itoa(s.port), "--dir", s.dir}
	cmd := exec.Command(r.program, slices.Concat(args, s.args)...)
	cmd.ExtraFiles = []*os.File{lock}
	return spawn(cmd, s.path("server.log"), nil, syscall.SIGKILL)
}

// ready speaks the protocol itself, as go-redis would log each refused dial.
func (redis) ready(s *Server, _ int) bool {
	conn, err := net.DialTimeout("tcp", s.Addr(), time.Second)
	if err != nil {
		return false
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	const want = "+OK\r\n+PONG\r\n"
	fmt.Fprintf(conn, "AUTH %q\r\nPING\r\n", s.password)
	reply, _ := io.ReadAll(io.LimitReader(conn, int64(len(want))))
	return string(reply) == want
}

func (redis) url(s *Server) string {
	return (&url.URL{Scheme: "redis", User: url.UserPassword("", s.password), Host: s.Addr()}).String()
}

func (redis) signals() (stop, crash syscall.Signal) { return syscall.SIGTERM, syscall.SIGKILL }
