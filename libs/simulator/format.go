package simulator

import (
	"encoding/json"
	"net/http"
	"strconv"
)

var formats = map[string]*format{
	"http":    &gatewayFormat,
	"onelink": &onelinkFormat,
	"unicom":  &unicomFormat,
	"telecom": &telecomFormat,
	"jasper":  &jasperFormat,
	"1nce":    &onceFormat,
	"soracom": &soracomFormat,
}

// A format is one carrier's way of saying things. It decides nothing, and is
// used under the simulator's lock, but for an order's answer.
type format struct {
	credentials map[string]string
	// routes are keyed by http.ServeMux patterns.
	routes   map[string]route
	hasLogin bool
	// authenticate judges every call but a login.
	authenticate func(*request) problem
	refuse       func(problem) reply
}

// A route reads one kind of request.
type route func(*request) order

type request struct {
	*http.Request
	body []byte
	sim  *Simulator
}

func (r *request) decode(into any) bool { return json.Unmarshal(r.body, into) == nil }

func (r *request) credential(name string) string { return r.sim.credentials[name] }

// An order is what a request asks for. The zero order is a malformed request.
type order struct {
	kind Kind
	// also holds the other checks that the reply answers.
	also      []Kind
	iccids    []string
	maxCards  int
	commandID string
	// wrongLogin is set for a login with other credentials than the account's.
	wrongLogin bool
	// answer is given a row for each card that is not left out.
	answer func([]row) reply
}

// A row is one card's part of a reply.
type row struct {
	Card
	problem problem
}

// A problem is a reason to refuse a call or a card. Its text is the message.
type problem string

const (
	throttled      problem = "too many calls"
	badCredentials problem = "credentials refused"
	badToken       problem = "token missing or expired"
	malformed      problem = "malformed request, or too many cards"
	noSuchCard     problem = "no such card"
	failed         problem = "simulated failure"
	tooSoon        problem = "too soon after the last change"
	forbidden      problem = "the card's state forbids this"
)

// A code is how a format says a problem. Where a carrier's is not known, the
// simulator has its own, which starts with "sim" and which no connector knows.
type code struct {
	status int
	code   string
}

func codeOf(p problem, known map[problem]code, statusOfOthers int) code {
	if c, ok := known[p]; ok {
		return c
	}
	if p == throttled {
		return code{http.StatusTooManyRequests, ownCodes[p]}
	}
	return code{statusOfOthers, ownCodes[p]}
}

var ownCodes = map[problem]string{
	throttled: "sim1", badCredentials: "sim2", badToken: "sim3", malformed: "sim4",
	noSuchCard: "sim5", failed: "sim6", tooSoon: "sim7", forbidden: "sim8",
}

// inUnits writes bytes in a larger unit, with the digits that reading them back needs.
func inUnits(bytes int64, unit float64) string {
	return strconv.FormatFloat(float64(bytes)/unit, 'f', -1, 64)
}

const (
	kb = 1 << 10
	mb = 1 << 20
)

// reply's body is sent as it is if it is a string, and as JSON otherwise.
type reply struct {
	status int
	body   any
	// waitHeader names the header, if not Retry-After, that tells how long to wait.
	waitHeader string
}

type object = map[string]any

func ok(body any) reply { return reply{status: http.StatusOK, body: body} }

// single is an order for one card. A card that is left out gets the body blank.
func (r *request) single(kind Kind, iccid string, blank any, body func(Card) any) order {
	if kind == "" || iccid == "" {
		return order{}
	}
	return order{kind: kind, iccids: []string{iccid}, maxCards: 1, answer: func(rows []row) reply {
		switch {
		case len(rows) == 0:
			return ok(blank)
		case rows[0].problem != "":
			return r.sim.format.refuse(rows[0].problem)
		default:
			return ok(body(rows[0].Card))
		}
	}}
}

// answering names the other checks that the reply answers, so that their faults apply.
func (o order) answering(also ...Kind) order {
	o.also = also
	return o
}

// command is an order to stop or resume a card, whose acceptance is the body done.
func (r *request) command(kind Kind, iccid string, done any) order {
	return r.single(kind, iccid, done, func(Card) any { return done })
}
