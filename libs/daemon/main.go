// Package daemon is what the three services share as programs: settings,
// logging, probes and supervised loops.
package daemon

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"github.com/simpoll/simpoll/libs/tracing"
)

// Version is set by the build.
var Version = "dev"

// Settings is a service's Config.
type Settings interface {
	Validate() error
	base() *Base
}

// Main runs a service until it is signalled, and exits. config holds its defaults.
func Main[C any, P interface {
	*C
	Settings
}](name string, config C, run func(context.Context, C) error) {
	file := flag.String("config", "", "a YAML file of settings; SIMPOLL_* variables override it")
	version := flag.Bool("version", false, "print the version")
	flag.Parse()
	if *version {
		fmt.Println(name, Version)
		return
	}
	settings := P(&config)
	err := Load(*file, settings)
	if err == nil && flag.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q", flag.Arg(0))
	}
	if err == nil {
		err = settings.Validate()
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(2)
	}
	base := settings.base()
	level, _ := zerolog.ParseLevel(base.LogLevel) // Validate has checked it.
	zerolog.TimeFieldFormat = time.RFC3339Nano
	base.Log = zerolog.New(os.Stderr).Level(level).With().Timestamp().Str("service", name).Logger()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	if err := traced(ctx, name, base.Log, func() error {
		return Guard(ctx, func(ctx context.Context) error { return run(ctx, config) })
	}); err != nil {
		base.Log.Fatal().Err(err).Msg("stopped")
	}
}

func traced(ctx context.Context, name string, log zerolog.Logger, run func() error) error {
	trouble := NewTrouble(log, "exporting traces")
	stop, err := tracing.Export(ctx, name, func(err error) { trouble.Note(ctx, err) })
	if err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		_ = stop(ctx) // The last spans are not worth a failed exit.
	}()
	return run()
}
