// Command simpoll-control runs the control service.
package main

import (
	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/services/control"
)

func main() { daemon.Main("simpoll-control", control.DefaultConfig(), control.Run) }
