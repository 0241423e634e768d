package localdb

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

const postgresUser = "simpoll"

// StartPostgres runs PostgreSQL and returns once it answers. The context
// bounds only the wait. Options.Args are those of postgres, such as "-c",
// "fsync=off". The URL names a superuser and the database "postgres".
func StartPostgres(ctx context.Context, opts Options) (*Server, error) {
	program, err := find("postgres")
	if err != nil {
		return nil, err
	}
	// initdb must be of the same version, so it is taken from beside the real file.
	if program, err = filepath.EvalSymlinks(program); err != nil {
		return nil, err
	}
	pg := postgres{binDir: filepath.Dir(program)}
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		if pg.user, err = nobody(); err != nil {
			return nil, err
		}
	}
	return start(ctx, pg, opts)
}

type postgres struct {
	binDir string
	user   *syscall.Credential // nil for this process's own
}

func (pg postgres) launch(ctx context.Context, s *Server, lock *os.File) (*process, error) {
	if _, err := os.Stat(s.path("data")); errors.Is(err, fs.ErrNotExist) {
		if err := pg.initialize(ctx, s); err != nil {
			return nil, err
		}
	}
	cmd := exec.Command(filepath.Join(pg.binDir, "postgres"),
		"-h", host, "-p", strconv.Itoa(s.port), "-c", "unix_socket_directories=")
	defer closeAll(cmd)
	if err := pg.handOver(cmd, "-D", s.path("data")); err != nil {
		return nil, err
	}
	cmd.Args = slices.Concat(cmd.Args, s.args)
	cmd.ExtraFiles = append(cmd.ExtraFiles, lock)
	return spawn(cmd, s.path("server.log"), pg.user, syscall.SIGQUIT)
}

// initialize makes the cluster aside, so that an interrupted run leaves no half of one.
func (pg postgres) initialize(ctx context.Context, s *Server) error {
	draft := s.path("data.new")
	if err := errors.Join(os.RemoveAll(draft), os.Mkdir(draft, 0o700)); err != nil {
		return err
	}
	cmd := exec.Command(filepath.Join(pg.binDir, "initdb"),
		"--username", postgresUser, "--auth", "scram-sha-256", "--encoding", "UTF8", "--no-locale", "--no-sync")
	defer closeAll(cmd)
	if err := errors.Join(pg.handOver(cmd, "-D", draft), pg.handOver(cmd, "--pwfile", s.path("password"))); err != nil {
		return err
	}
	p, err := spawn(cmd, s.path("server.log"), pg.user, syscall.SIGKILL)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { p.end(syscall.SIGTERM) })()
	if <-p.done; p.err != nil {
		return p.failure(p.err)
	}
	return os.Rename(draft, s.path("data"))
}

// handOver names path in a flag. If the program runs as nobody, it is also
// given the file, open, because the directories above may be closed to it.
func (pg postgres) handOver(cmd *exec.Cmd, flag, path string) error {
	if pg.user != nil {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		const firstExtraFile = 3
		path = inheritedPath(path, strconv.Itoa(firstExtraFile+len(cmd.ExtraFiles)))
		cmd.ExtraFiles = append(cmd.ExtraFiles, file)
		if err := file.Chown(int(pg.user.Uid), int(pg.user.Gid)); err != nil {
			return err
		}
	}
	cmd.Args = append(cmd.Args, flag, path)
	return nil
}

func closeAll(cmd *exec.Cmd) {
	for _, file := range cmd.ExtraFiles {
		file.Close()
	}
}

// ready reads the server's status from its pid file, as pg_ctl does.
func (postgres) ready(s *Server, pid int) bool {
	const pidLine, statusLine = 0, 7
	text, _ := os.ReadFile(s.path("data", "postmaster.pid"))
	lines := strings.Split(string(text), "\n")
	return len(lines) > statusLine && lines[pidLine] == strconv.Itoa(pid) && strings.TrimSpace(lines[statusLine]) == "ready"
}

func (postgres) url(s *Server) string {
	return (&url.URL{
		Scheme: "postgres", User: url.UserPassword(postgresUser, s.password),
		Host: s.Addr(), Path: "/postgres", RawQuery: "sslmode=disable",
	}).String()
}

// SIGQUIT is the immediate shutdown, which needs crash recovery. Unlike
// SIGKILL it leaves no backend or shared memory behind.
func (postgres) signals() (stop, crash syscall.Signal) { return syscall.SIGINT, syscall.SIGQUIT }

func nobody() (*syscall.Credential, error) {
	account, err := user.Lookup("nobody")
	if err != nil {
		return nil, fmt.Errorf("as root, PostgreSQL has to run as nobody: %w", err)
	}
	uid, uidErr := strconv.Atoi(account.Uid)
	gid, gidErr := strconv.Atoi(account.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}
