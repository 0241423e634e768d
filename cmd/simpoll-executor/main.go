// Command simpoll-executor runs the executor service.
package main

import (
	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/services/executor"
)

func main() { daemon.Main("simpoll-executor", executor.DefaultConfig(), executor.Run) }
