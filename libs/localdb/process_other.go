//go:build !linux

package localdb

import "syscall"

// Only Linux tells a child of its parent's death.
func signalWhenOrphaned(*syscall.SysProcAttr, syscall.Signal) {}

func inheritedPath(path, _ string) string { return path }
