package simulator

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	stallTick = 2 * time.Millisecond
	maxStalls = 100_000
)

type recorder struct {
	stallAfter time.Duration
	total      atomic.Int64

	mu        sync.Mutex
	limit     int
	from      time.Time
	calls     []*Call
	dropped   int
	stalls    []Stall
	awakeAt   time.Time
	stopWatch context.CancelFunc
}

// StartRecord begins a new record of at most limit calls. Zero records nothing.
func (s *Simulator) StartRecord(limit int) {
	r := &s.recorder
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stopWatch != nil {
		r.stopWatch()
	}
	now := time.Now()
	r.limit, r.from, r.awakeAt, r.calls, r.dropped, r.stalls = limit, now, now, nil, 0, nil
	if limit > 0 {
		var watch context.Context
		watch, r.stopWatch = context.WithCancel(s.alive)
		go r.watch(watch)
	}
}

// Record gives a copy of what has been recorded.
func (s *Simulator) Record() Record {
	r := &s.recorder
	r.mu.Lock()
	now := time.Now()
	if r.limit > 0 {
		r.awake(now)
	}
	record := Record{From: r.from, To: now, Dropped: r.dropped, Stalls: slices.Clone(r.stalls), Calls: make([]Call, len(r.calls))}
	for i, call := range r.calls {
		record.Calls[i] = *call
	}
	r.mu.Unlock()
	slices.SortStableFunc(record.Calls, func(a, b Call) int { return a.Start.Compare(b.Start) })
	return record
}

// TotalCalls counts every call since New, recorded or not.
func (s *Simulator) TotalCalls() int64 { return s.recorder.total.Load() }

// begin returns nil if nothing is being recorded.
func (r *recorder) begin(arrival time.Time, o *order, v *verdict) *Call {
	r.total.Add(1)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.limit <= 0 {
		return nil
	}
	call := &Call{Start: arrival, Kind: o.kind, ICCIDs: o.iccids, CommandID: o.commandID, Outcome: v.outcome}
	if v.outcome == Answered {
		call.Failed = unserved(o.iccids, v.rows)
	}
	if len(r.calls) == r.limit {
		r.calls, r.from = r.calls[1:], r.calls[0].Start
		r.dropped++
	}
	r.calls = append(r.calls, call)
	return call
}

// unserved relies on rows being in the order of iccids.
func unserved(iccids []string, rows []row) []string {
	var missed []string
	for _, iccid := range iccids {
		served := false
		if len(rows) > 0 && rows[0].ICCID == iccid {
			served, rows = rows[0].problem == "", rows[1:]
		}
		if !served {
			missed = append(missed, iccid)
		}
	}
	return missed
}

func (r *recorder) end(call *Call, heard bool) {
	if call == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	call.End, call.HungUp = time.Now(), !heard
}

func (r *recorder) watch(ctx context.Context) {
	ticker := time.NewTicker(stallTick)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			r.mu.Lock()
			r.awake(time.Now())
			r.mu.Unlock()
		}
	}
}

func (r *recorder) awake(now time.Time) {
	if now.Sub(r.awakeAt) > stallTick+r.stallAfter {
		if len(r.stalls) == maxStalls {
			// Joining the oldest two keeps the bound, and forgets no stall.
			r.stalls[1].Start = r.stalls[0].Start
			r.stalls = r.stalls[1:]
		}
		r.stalls = append(r.stalls, Stall{Start: r.awakeAt, End: now})
	}
	r.awakeAt = now
}
