package batch

import "sync"

// Each runs the items side by side. A lone one runs on the caller's goroutine, which is much quicker.
func Each[T any](items []T, run func(T)) {
	if len(items) == 1 {
		run(items[0])
		return
	}
	var all sync.WaitGroup
	for _, item := range items {
		all.Go(func() { run(item) })
	}
	all.Wait()
}
