package runner

import (
	"sync"
	"time"
)

// A crew runs each job on a goroutine at once, like the go statement, but uses
// goroutines again. Growing a new one's stack costs a tenth of a quick task.
type crew struct {
	mu   sync.Mutex
	idle []chan func()
	// spare is the fewest that have been idle since the last dismissal.
	spare      int
	dismissing bool
}

const dismissEvery = time.Second

// Go never blocks.
func (c *crew) Go(job func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := len(c.idle) - 1
	if last < 0 {
		go c.work(job)
		return
	}
	c.idle[last] <- job
	c.idle, c.spare = c.idle[:last], min(c.spare, last)
}

func (c *crew) work(job func()) {
	for next := make(chan func(), 1); job != nil; job = <-next {
		job()
		c.mu.Lock()
		if c.idle = append(c.idle, next); !c.dismissing {
			c.dismissing = true
			time.AfterFunc(dismissEvery, c.dismiss)
		}
		c.mu.Unlock()
	}
}

// dismiss ends the goroutines that were not needed since it last ran.
func (c *crew) dismiss() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, next := range c.idle[:c.spare] {
		close(next)
	}
	c.idle = c.idle[c.spare:]
	if c.spare, c.dismissing = len(c.idle), len(c.idle) > 0; c.dismissing {
		time.AfterFunc(dismissEvery, c.dismiss)
	}
}
