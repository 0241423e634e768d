package daemon

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"

	"github.com/simpoll/simpoll/libs/certs"
)

// ServesTLS reports whether the service's listeners are on TLS.
func (b *Base) ServesTLS() bool { return b.TLSCertFile != "" }

// CheckListen fails for a bad address, and for one at which other machines could see plain text. It binds nothing.
func (b *Base) CheckListen(address string) error {
	if err := Address(address); err != nil {
		return err
	}
	host, _, _ := net.SplitHostPort(address)
	if b.ServesTLS() || b.AllowPlaintext || host == "localhost" || net.ParseIP(host).IsLoopback() {
		return nil
	}
	return fmt.Errorf("%s is not loopback: set SIMPOLL_TLS_CERT_FILE and SIMPOLL_TLS_KEY_FILE, or else SIMPOLL_ALLOW_PLAINTEXT=true", address)
}

func (b *Base) checkCertificate() error {
	switch {
	case b.TLSCertFile == "" && b.TLSKeyFile == "":
		return nil
	case b.TLSCertFile == "" || b.TLSKeyFile == "":
		return errors.New("it and SIMPOLL_TLS_KEY_FILE must be set together")
	}
	_, err := tls.LoadX509KeyPair(b.TLSCertFile, b.TLSKeyFile)
	return err
}

// Listen opens a listener for a protocol, by its ALPN name, on TLS if the service has a certificate.
func (b *Base) Listen(ctx context.Context, address, protocol string) (net.Listener, error) {
	if err := b.CheckListen(address); err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil || !b.ServesTLS() {
		return listener, err
	}
	trouble := NewTrouble(b.Log, "reading the certificate again")
	config, err := certs.Server(b.TLSCertFile, b.TLSKeyFile, func(err error) { trouble.Note(ctx, err) })
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	config.NextProtos = []string{protocol}
	return tls.NewListener(listener, config), nil
}
