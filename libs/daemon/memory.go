package daemon

import (
	"os"
	"runtime/debug"
)

// The services hold little and allocate fast, so at Go's default they would
// collect many times a second. GOGC and GOMEMLIMIT still have the last word.
func init() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(300)
	}
}
