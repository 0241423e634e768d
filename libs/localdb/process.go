package localdb

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

var errEndedEarly = errors.New("ended before it was ready")

// process is one run of a program.
type process struct {
	cmd     *exec.Cmd
	logPath string
	done    chan struct{}
	err     error // how it ended; set before done is closed
}

// spawn starts cmd as user (nil for this process's own) with its output in a
// fresh log. The child gets orphanSignal if this process dies.
func spawn(cmd *exec.Cmd, logPath string, user *syscall.Credential, orphanSignal syscall.Signal) (*process, error) {
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Dir = "/"
	// Both servers refuse to start under a locale that is not installed.
	cmd.Env = append(os.Environ(), "LC_ALL=C")
	// In its own process group the child is spared a Ctrl-C, and so outlasts its clients.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: user}
	signalWhenOrphaned(cmd.SysProcAttr, orphanSignal)

	p := &process{cmd: cmd, logPath: logPath, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux takes the starting thread for the parent, so it must live as long as the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			p.err = cmd.Wait()
			close(p.done)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

func (p *process) pid() int { return p.cmd.Process.Pid }

// end sends a signal and waits for the exit, by force if it takes too long.
// It reports whether the process was still running.
func (p *process) end(signal syscall.Signal) bool {
	running := p.cmd.Process.Signal(signal) == nil
	_ = p.cmd.Process.Signal(syscall.SIGCONT) // a frozen process handles no signal
	select {
	case <-p.done:
	case <-time.After(stopTimeout):
		_ = p.cmd.Process.Kill()
		<-p.done
	}
	return running
}

// failure explains cause with the end of the log.
func (p *process) failure(cause error) error {
	const tail = 1000
	log, _ := os.ReadFile(p.logPath)
	log = bytes.TrimSpace(log[max(0, len(log)-tail):])
	return fmt.Errorf("%s: %w; %s ends:\n%s", filepath.Base(p.cmd.Path), cause, p.logPath, log)
}
