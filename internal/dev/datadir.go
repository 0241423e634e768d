package dev

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const adminTokenFile = "admin-token"

// dataDir is a run's directory, locked, and the secrets that it keeps.
type dataDir struct {
	root string
	lock *os.File

	adminToken, serviceToken, secretKey string
}

// openDataDir makes up the secrets that the directory lacks. An adminToken replaces the kept one.
func openDataDir(root, adminToken string) (*dataDir, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(root, 0o700); err != nil {
		return nil, err
	}
	d := &dataDir{root: root}
	// The kernel frees the lock however the process ends.
	if d.lock, err = os.Open(root); err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(d.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		d.close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, fmt.Errorf("another simpoll dev is using %s: stop it, or give another --data-dir", root)
		}
		return nil, fmt.Errorf("locking %s: %w", root, err)
	}
	key := make([]byte, 32)
	rand.Read(key)
	err = errors.Join(
		d.keep(&d.adminToken, adminTokenFile, adminToken, rand.Text()),
		d.keep(&d.serviceToken, "service-token", "", rand.Text()),
		d.keep(&d.secretKey, "secret-key", "", base64.StdEncoding.EncodeToString(key)),
	)
	if err != nil {
		d.close()
		return nil, err
	}
	return d, nil
}

// keep settles on the given secret, else the kept one, else the fresh one, and keeps it.
func (d *dataDir) keep(secret *string, name, given, fresh string) error {
	text, err := os.ReadFile(d.path(name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	kept := strings.TrimSpace(string(text))
	if *secret = cmp.Or(given, kept, fresh); *secret == kept {
		return nil
	}
	return os.WriteFile(d.path(name), []byte(*secret+"\n"), 0o600)
}

// remember sets a lasting mark if asked to, and reports whether the directory has it.
func (d *dataDir) remember(mark string, set bool) (bool, error) {
	if set {
		return true, os.WriteFile(d.path(mark), nil, 0o600)
	}
	_, err := os.Stat(d.path(mark))
	return err == nil, nil
}

func (d *dataDir) path(name string) string { return filepath.Join(d.root, name) }

func (d *dataDir) close() { _ = d.lock.Close() }
