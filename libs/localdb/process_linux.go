package localdb

import "syscall"

func signalWhenOrphaned(attr *syscall.SysProcAttr, signal syscall.Signal) { attr.Pdeathsig = signal }

// inheritedPath is how a child names the file at path, which it has inherited
// as descriptor fd. This name works even if it may not enter the file's parents.
func inheritedPath(_, fd string) string { return "/proc/self/fd/" + fd }
