package limiter

import "time"

// A stock is the permits that a process has fetched, in order.
type stock struct {
	runs []run
	// taken counts those used since the last fetch.
	taken int
}

// A run is some evenly spaced permits.
type run struct {
	// The first may be used from next until useBy.
	next, useBy time.Time
	spacing     time.Duration
	count       int
}

func (s *stock) add(r run) {
	if r.count > 0 {
		s.runs, s.taken = append(s.runs, r), 0
	}
}

func (s *stock) size() (permits int) {
	for _, r := range s.runs {
		permits += r.count
	}
	return permits
}

// expire drops the permits that can no longer be used, and counts them.
func (s *stock) expire(now time.Time) (dropped int) {
	for len(s.runs) > 0 && !now.Before(s.runs[0].useBy) {
		first := &s.runs[0]
		n := min(first.count, int(now.Sub(first.useBy)/first.spacing)+1)
		s.drop(n)
		dropped += n
	}
	return dropped
}

// take takes the first permit, if its moment has come. Expire first.
func (s *stock) take(now time.Time) (useBy time.Time, ok bool) {
	if len(s.runs) == 0 || s.runs[0].next.After(now) {
		return useBy, false
	}
	useBy = s.runs[0].useBy
	s.drop(1)
	s.taken++
	return useBy, true
}

func (s *stock) drop(n int) {
	first := &s.runs[0]
	by := first.spacing * time.Duration(n)
	if first.next, first.useBy, first.count = first.next.Add(by), first.useBy.Add(by), first.count-n; first.count == 0 {
		s.runs = s.runs[1:]
	}
}
