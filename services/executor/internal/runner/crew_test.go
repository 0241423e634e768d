package runner

import (
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestQuickJobsRunAFewAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			c             crew
			running, done atomic.Int64
		)
		c.Go(&line{}, 100*mostYoung, func(int) {
			assert.LessOrEqual(t, running.Add(1), int64(mostYoung))
			time.Sleep(crewTick / 3)
			running.Add(-1)
			done.Add(1)
		})
		time.Sleep(100 * crewTick)
		assert.EqualValues(t, 100*mostYoung, done.Load())
	})
}

func TestSlowJobsHoldUpNeitherTheirOwnLineNorAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			c       crew
			mu      sync.Mutex
			started []string
		)
		hang := func(account string) func(int) {
			return func(int) {
				mu.Lock()
				started = append(started, account)
				mu.Unlock()
				time.Sleep(time.Hour)
			}
		}
		c.Go(&line{}, 10*mostYoung, hang("huge"))
		synctest.Wait()
		c.Go(&line{}, 1, hang("small"))
		time.Sleep(21 * crewTick)
		mu.Lock()
		assert.Len(t, started, 10*mostYoung+1)
		assert.LessOrEqual(t, slices.Index(started, "small"), 2*mostYoung, "it is among the next to start")
		mu.Unlock()
		time.Sleep(2 * time.Hour)
	})
}

func TestADistantCarriersJobsAllStartAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			c crew
			l line
		)
		startedAfter := func(calls ...time.Duration) int64 {
			for i := range 10 * farSlowness {
				l.note(calls[i%len(calls)])
			}
			var started atomic.Int64
			c.Go(&l, 10*mostYoung, func(int) {
				started.Add(1)
				time.Sleep(time.Second)
			})
			synctest.Wait()
			defer time.Sleep(time.Minute)
			return started.Load()
		}
		assert.EqualValues(t, 10*mostYoung, startedAfter(append(slices.Repeat([]time.Duration{time.Second}, 9), 0)...), "one quick refusal in ten")
		assert.EqualValues(t, mostYoung, startedAfter(time.Second, 0))
	})
}
