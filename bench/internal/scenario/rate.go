package scenario

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/simpoll/simpoll/bench/internal/lab"
	"github.com/simpoll/simpoll/bench/internal/report"
)

const checksPerSecond = "checks/s"

// A counter gives the work done so far.
type counter func(context.Context) (int64, error)

// warm waits for the work to start, and then for the warm-up.
func (o Options) warm(ctx context.Context, done counter) error {
	before, err := done(ctx)
	if err != nil {
		return err
	}
	if err := lab.Await(ctx, "the first call", time.Minute, func() (bool, error) {
		n, err := done(ctx)
		return n > before, err
	}); err != nil {
		return err
	}
	return lab.Sleep(ctx, o.Warmup)
}

// rate measures the work done in each window, and the CPU time that it took.
func (o Options) rate(ctx context.Context, name string, done counter, pids lab.Pids) (report.Measure, error) {
	m := report.Measure{Name: name, Unit: checksPerSecond}
	cpuBefore := pids.CPU()
	first, err := done(ctx)
	last, lastAt := first, time.Now()
	for range o.Repeats {
		if err = errors.Join(err, lab.Sleep(ctx, o.Window)); err != nil {
			return m, err
		}
		before, beforeAt := last, lastAt
		last, err = done(ctx)
		lastAt = time.Now()
		m.Samples = append(m.Samples, float64(last-before)/lastAt.Sub(beforeAt).Seconds())
	}
	if last > first {
		m.CPU = pids.Since(cpuBefore, float64(last-first)/1e6)
	}
	return m, err
}

// simpollRate warms simpoll up and measures it, with profiles if they are wanted.
func (r *run) simpollRate(ctx context.Context, s *lab.Simpoll, name string, done counter) (m report.Measure, err error) {
	if err := r.warm(ctx, done); err != nil {
		return m, err
	}
	err = r.profiled(ctx, s, name, r.span(), func() (err error) {
		m, err = r.rate(ctx, name, done, s.Pids())
		return err
	})
	return m, err
}

var notInFileName = regexp.MustCompile(`[^a-zA-Z0-9]+`)

// profiled runs work. It saves each service's CPU profile over a span and its heap profile after it, and Redis's time by command.
func (r *run) profiled(ctx context.Context, s *lab.Simpoll, name string, span time.Duration, work func() error) error {
	if r.Profiles == "" {
		return work()
	}
	file := func(process, suffix string) string {
		return filepath.Join(r.Profiles, notInFileName.ReplaceAllString(r.Name+" "+name+" "+process, "-")+suffix)
	}
	var all errgroup.Group
	for _, service := range s.Services {
		save := func(kind, path string) error {
			profile, err := service.Fetch(ctx, "/debug/pprof/"+path)
			if err != nil {
				return err
			}
			return os.WriteFile(file(service.Name, "."+kind+".prof"), profile, 0o644)
		}
		all.Go(func() error {
			return errors.Join(save("cpu", fmt.Sprintf("profile?seconds=%d", max(span/time.Second, 1))), save("heap", "heap"))
		})
	}
	err := errors.Join(r.lab.Redis.ConfigResetStat(ctx).Err(), work())
	commands := r.lab.Redis.Info(ctx, "commandstats")
	return errors.Join(err, commands.Err(), os.WriteFile(file("redis", ".txt"), []byte(commands.Val()), 0o644), all.Wait())
}
