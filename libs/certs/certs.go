// Package certs makes TLS configurations from PEM files.
package certs

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"sync"
	"time"
)

// Client trusts the system's authorities, and those in caFile if one is named.
func Client(caFile string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile == "" {
		return config, nil
	}
	authorities, err := os.ReadFile(caFile)
	if err != nil {
		return nil, err
	}
	if config.RootCAs, err = x509.SystemCertPool(); err != nil {
		return nil, err
	}
	if !config.RootCAs.AppendCertsFromPEM(authorities) {
		return nil, fmt.Errorf("%s holds no PEM certificate", caFile)
	}
	return config, nil
}

const rereadAfter = time.Second

// Server shows whatever certificate the files hold. While they hold no good pair, as halfway
// through a renewal, it shows the last good one. reread is told how each later reading went.
func Server(certFile, keyFile string, reread func(error)) (*tls.Config, error) {
	first, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	current, readAt := &first, time.Now()
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(readAt) >= rereadAfter {
			renewed, err := tls.LoadX509KeyPair(certFile, keyFile)
			if reread(err); err == nil {
				current = &renewed
			}
			readAt = time.Now()
		}
		return current, nil
	}}, nil
}
