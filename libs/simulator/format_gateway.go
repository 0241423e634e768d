package simulator

import (
	"net/http"
	"slices"
	"time"
)

var gatewayFormat = format{
	credentials: map[string]string{"api_key": "demo-api-key"},
	routes: map[string]route{
		"POST /v1/query":   gatewayQuery,
		"POST /v1/command": gatewayCommand,
	},
	authenticate: func(r *request) problem {
		if r.Header.Get("Authorization") != "Bearer "+r.credential("api_key") {
			return badCredentials
		}
		return ""
	},
	refuse: func(p problem) reply {
		return reply{status: gatewayCodes[p].status, body: object{"error": gatewayError(p)}}
	},
}

var gatewayCodes = map[problem]code{
	throttled:      {http.StatusTooManyRequests, "throttled"},
	badCredentials: {http.StatusUnauthorized, "unauthorized"},
	malformed:      {http.StatusBadRequest, "bad_request"},
	noSuchCard:     {http.StatusOK, "not_found"},
	failed:         {http.StatusOK, "simulated_failure"},
	tooSoon:        {http.StatusOK, "too_soon"},
	forbidden:      {http.StatusOK, "terminated"},
}

func gatewayError(p problem) object { return object{"code": gatewayCodes[p].code, "message": p} }

// gatewayResult is a struct, as benchmarks encode millions of them.
type gatewayResult struct {
	ICCID     string          `json:"iccid"`
	Status    string          `json:"status,omitempty"`
	UsedBytes *int64          `json:"used_bytes,omitempty"`
	Realname  *bool           `json:"realname,omitempty"`
	Package   *gatewayPackage `json:"package,omitempty"`
	Error     object          `json:"error,omitempty"`
}

type gatewayPackage struct {
	Name      string    `json:"name,omitempty"`
	Total     int64     `json:"total_bytes"`
	Remaining int64     `json:"remaining_bytes"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

func gatewayQuery(r *request) order {
	var query struct {
		Check  Kind     `json:"check"`
		ICCIDs []string `json:"iccids"`
	}
	if !r.decode(&query) || !slices.Contains(reads, query.Check) {
		return order{}
	}
	all := r.sim.behaviour.AllValues
	gives := func(kind Kind) bool { return all || kind == query.Check }
	return order{kind: query.Check, iccids: query.ICCIDs, maxCards: 1000, answer: func(rows []row) reply {
		results := make([]gatewayResult, len(rows))
		for i := range rows {
			c, result := &rows[i], &results[i]
			result.ICCID = c.ICCID
			if c.problem != "" {
				result.Error = gatewayError(c.problem)
				continue
			}
			if gives(Status) {
				result.Status = c.Status.String()
			}
			if gives(Usage) {
				result.UsedBytes = &c.UsedBytes
			}
			if gives(Realname) {
				result.Realname = &c.Realname
			}
			if gives(Package) {
				result.Package = &gatewayPackage{c.PackageName, c.PackageBytes, c.RemainingBytes(), c.PackageExpiresAt}
			}
		}
		return ok(object{"results": results})
	}}
}

func gatewayCommand(r *request) order {
	var command struct {
		ID     string `json:"command_id"`
		ICCID  string `json:"iccid"`
		Action Kind   `json:"action"`
	}
	if !r.decode(&command) || command.ID == "" || (command.Action != Stop && command.Action != Resume) {
		return order{}
	}
	o := r.command(command.Action, command.ICCID, object{})
	o.commandID = command.ID
	return o
}
