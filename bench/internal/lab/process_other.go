//go:build !linux

package lab

import "syscall"

func diesWithParent() *syscall.SysProcAttr { return nil }
