// Command simpoll-dispatcher runs the dispatcher service.
package main

import (
	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/services/dispatcher"
)

func main() { daemon.Main("simpoll-dispatcher", dispatcher.DefaultConfig(), dispatcher.Run) }
