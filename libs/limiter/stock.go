package limiter

import "time"

// A stock is the permits that a process has fetched, in order.
type stock struct {
	runs []run
	// taken counts those used since the last fetch.
	taken int
	// spacing is the latest, which follows the rate in force.
	spacing time.Duration
}

// A run is some evenly spaced permits.
type run struct {
	// The first may be used from next until useBy.
	next, useBy time.Time
	spacing     time.Duration
	count       int
}

func (s *stock) add(r run) {
	if s.spacing = r.spacing; r.count > 0 {
		s.runs, s.taken = append(s.runs, r), 0
	}
}

func (s *stock) size() (permits int) {
	for _, r := range s.runs {
		permits += r.count
	}
	return permits
}

// A permit that finds no waiter is kept no longer than this, so that a pause or a Retry-After soon holds.
const shelfLife = 15 * time.Millisecond

// expire drops the permits that can no longer be used, and counts them.
func (s *stock) expire(now time.Time) int {
	return s.dropUntil(now, func(r *run) time.Time { return r.useBy })
}

// freshen drops the permits that have lain unused, and would leave a caller little time.
func (s *stock) freshen(now time.Time) {
	s.dropUntil(now, func(r *run) time.Time { return r.next.Add(min(r.useBy.Sub(r.next)*3/4, shelfLife)) })
}

func (s *stock) dropUntil(now time.Time, end func(*run) time.Time) (dropped int) {
	for len(s.runs) > 0 {
		first := &s.runs[0]
		past := now.Sub(end(first))
		if past < 0 {
			break
		}
		n := min(first.count, int(past/first.spacing)+1)
		s.drop(n)
		dropped += n
	}
	return dropped
}

// take takes the first permit, if its moment has come. Drop the old ones first.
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
