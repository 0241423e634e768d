package dev

import (
	"context"
	"os"

	"github.com/nsqio/nsq/nsqd"
	"github.com/rs/zerolog"
)

// startNSQD returns nsqd's TCP address. It has no HTTP listener.
func (s *stack) startNSQD() (address string, err error) {
	options := nsqd.NewOptions()
	options.TCPAddress, options.HTTPAddress, options.HTTPSAddress, options.BroadcastAddress = anyLoopbackPort, "", "", "127.0.0.1"
	options.DataPath, options.Logger = s.dir.path("nsqd"), nsqdLog{s.logOf("nsqd")}
	if err := os.MkdirAll(options.DataPath, 0o700); err != nil {
		return "", err
	}
	server, err := nsqd.New(options)
	if err != nil {
		return "", err
	}
	s.startService("nsqd", func(ctx context.Context) error {
		exited := make(chan struct{})
		context.AfterFunc(ctx, func() {
			server.Exit()
			close(exited)
		})
		if err := server.Main(); err != nil {
			return err
		}
		<-exited
		return nil
	})
	return server.RealTCPAddr().String(), nil
}

// nsqdLog is all debug: nsqd calls it an error when a client hangs up, and the services report real trouble with it.
type nsqdLog struct{ log zerolog.Logger }

func (l nsqdLog) Output(_ int, line string) error {
	l.log.Debug().Msg(line)
	return nil
}
