package simulator

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/simpoll/simpoll/libs/card"
)

const maxRequestBytes = 1 << 20

// A verdict is what becomes of a call. It is reached on arrival, which is when
// values are read and commands take effect.
type verdict struct {
	outcome Outcome
	problem problem
	rows    []row
}

func (s *Simulator) serve(w http.ResponseWriter, r *http.Request, route route) {
	arrival := time.Now()
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if err != nil {
		write(w, s.format.refuse(malformed))
		return
	}
	req := &request{Request: r, body: body, sim: s}

	s.mu.Lock()
	behaviour := s.behaviour
	order := route(req)
	verdict := s.judge(req, &order, time.Now())
	running := verdict.outcome != Throttled
	if running {
		s.running++
	}
	s.mu.Unlock()

	call := s.recorder.begin(arrival, &order, &verdict)
	var heard bool
	if verdict.outcome == Hung {
		heard = s.wait(r.Context(), math.MaxInt64)
	} else {
		heard = !running || s.wait(r.Context(), behaviour.Latency)
	}
	// The call ends before its reply leaves, so the caller's next cannot overlap it.
	s.recorder.end(call, heard)
	if running {
		s.mu.Lock()
		s.running--
		s.mu.Unlock()
	}

	switch {
	case !heard || verdict.outcome == Down:
		write(w, reply{status: http.StatusServiceUnavailable, body: "service unavailable"})
	case verdict.outcome == CallFailed:
		write(w, reply{status: http.StatusInternalServerError, body: "internal error"})
	case verdict.problem != "":
		refusal := s.format.refuse(verdict.problem)
		if verdict.problem == throttled && behaviour.RetryAfter > 0 {
			seconds := int(math.Ceil(behaviour.RetryAfter.Seconds()))
			w.Header().Set(cmp.Or(refusal.waitHeader, "Retry-After"), strconv.Itoa(seconds))
		}
		write(w, refusal)
	default:
		write(w, order.answer(verdict.rows))
	}
}

func (s *Simulator) judge(r *request, o *order, now time.Time) verdict {
	b := &s.behaviour
	switch {
	case b.Hang:
		return verdict{outcome: Hung}
	case b.Down:
		return verdict{outcome: Down}
	case !s.admit(now):
		return verdict{outcome: Throttled, problem: throttled}
	case b.RefuseCredentials && s.format.hasLogin && o.kind != Login:
		return verdict{outcome: Unauthorized, problem: badToken}
	case b.RefuseCredentials || o.wrongLogin:
		return verdict{outcome: Unauthorized, problem: badCredentials}
	case o.kind == Login:
		return verdict{outcome: Answered}
	}
	if problem := s.format.authenticate(r); problem != "" {
		return verdict{outcome: Unauthorized, problem: problem}
	}
	if n := len(o.iccids); n == 0 || n > o.maxCards || (b.BatchLimit > 0 && n > b.BatchLimit) {
		return verdict{outcome: Malformed, problem: malformed}
	}
	return s.judgeCards(o, now)
}

func (s *Simulator) admit(now time.Time) bool {
	b := &s.behaviour
	if b.MaxConcurrent > 0 && s.running >= b.MaxConcurrent {
		return false
	}
	if b.Limit <= 0 {
		return true
	}
	for len(s.admitted) > 0 && now.Sub(s.admitted[0]) >= time.Second {
		s.admitted = s.admitted[1:]
	}
	if len(s.admitted) >= b.Limit {
		return false
	}
	s.admitted = append(s.admitted, now)
	return true
}

func (s *Simulator) judgeCards(o *order, now time.Time) verdict {
	action := o.kind.action()
	rows := make([]row, 0, len(o.iccids))
	for _, iccid := range o.iccids {
		fault := s.takeFault(iccid, o)
		c := s.fleet.find(iccid, now)
		result := row{Card: Card{ICCID: iccid}}
		switch {
		case fault.Effect == FailCall:
			return verdict{outcome: CallFailed}
		case fault.Effect == Hang || fault.Effect == LandLate:
			if fault.Effect == LandLate && action != card.NoAction {
				time.AfterFunc(fault.Delay, func() { s.land(iccid, action) })
			}
			return verdict{outcome: Hung}
		case fault.Effect == Omit:
			continue
		case fault.Effect == Fail:
			result.problem = failed
		case fault.Effect == TooSoon && action != card.NoAction:
			result.problem = tooSoon
		case fault.Effect == Unknown || c == nil:
			result.problem = noSuchCard
		default:
			if action != card.NoAction {
				result.problem = c.obey(action, s.behaviour.CommandGap, now)
			}
			result.Card = c.Card
		}
		rows = append(rows, result)
	}
	return verdict{outcome: Answered, rows: rows}
}

func (s *Simulator) land(iccid string, action card.Action) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if c := s.fleet.find(iccid, now); c != nil {
		c.obey(action, 0, now)
	}
}

// wait reports whether the time passed with the caller still there.
func (s *Simulator) wait(caller context.Context, d time.Duration) bool {
	if d <= 0 {
		return true
	}
	select {
	case <-time.After(d):
		return true
	case <-caller.Done():
	case <-s.alive.Done():
	}
	return false
}

// write ignores errors: they mean that the caller has left.
func write(w http.ResponseWriter, r reply) {
	if text, ok := r.body.(string); ok {
		w.WriteHeader(r.status)
		_, _ = io.WriteString(w, text)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.status)
	_ = json.NewEncoder(w).Encode(r.body)
}
