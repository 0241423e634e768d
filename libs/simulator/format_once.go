package simulator

import (
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/simpoll/simpoll/libs/card"
)

var onceFormat = format{
	credentials: map[string]string{"client_id": "demo-client", "client_secret": "demo-secret"},
	routes: map[string]route{
		"POST /oauth/token":               onceLogin,
		"GET /v1/sims/{iccid}":            onceSIM,
		"GET /v1/sims/{iccid}/usage":      onceUsage,
		"GET /v1/sims/{iccid}/quota/data": onceQuota,
		"PUT /v1/sims/{iccid}":            onceUpdate,
	},
	hasLogin: true,
	authenticate: func(r *request) problem {
		return r.checkToken(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	},
	refuse: func(p problem) reply {
		c := codeOf(p, onceCodes, http.StatusBadRequest)
		if c.code == "" {
			return reply{status: c.status, body: ""}
		}
		return reply{status: c.status, body: object{"statusCode": c.status, "errorCode": c.code, "message": p}}
	},
}

var onceCodes = map[problem]code{
	badCredentials: {http.StatusBadRequest, "BadCredentials"},
	badToken:       {status: http.StatusUnauthorized},
	noSuchCard:     {status: http.StatusNotFound},
	forbidden:      {status: http.StatusUnprocessableEntity},
}

func onceLogin(r *request) order {
	var grant map[string]string
	right := r.decode(&grant) && grant["grant_type"] == "client_credentials" && r.hasBasicAuth("client_id", "client_secret")
	return r.login(right, func(token string, seconds int) any {
		return object{"status_code": http.StatusOK, "access_token": token, "token_type": "bearer", "expires_in": seconds}
	})
}

// onceSIM shows every card that is not active as disabled: 1NCE has no other status.
func onceSIM(r *request) order {
	return r.single(Status, r.PathValue("iccid"), "", func(c Card) any {
		status := "Disabled"
		if c.Status == card.StatusActive {
			status = "Enabled"
		}
		return object{"iccid": c.ICCID, "msisdn": c.MSISDN, "status": status, "label": "demo", "imei_lock": false}
	})
}

// onceUsage puts all usage on the first day, and adds the row of totals that real replies have.
func onceUsage(r *request) order {
	start, err := time.Parse(time.DateOnly, r.URL.Query().Get("start_dt"))
	if err != nil {
		return order{}
	}
	return r.single(Usage, r.PathValue("iccid"), "", func(c Card) any {
		data := object{"volume": inUnits(c.UsedBytes, mb)}
		return object{"stats": []object{{"date": start, "data": data}, {"date": "TOTAL", "data": data}}}
	})
}

func onceQuota(r *request) order {
	return r.single(Package, r.PathValue("iccid"), "", func(c Card) any {
		return object{
			"volume":       json.Number(inUnits(c.RemainingBytes(), mb)),
			"total_volume": json.Number(inUnits(c.PackageBytes, mb)),
			"expiry_date":  c.PackageExpiresAt,
		}
	})
}

func onceUpdate(r *request) order {
	var update struct{ ICCID, Status string }
	if !r.decode(&update) || update.ICCID != r.PathValue("iccid") {
		return order{}
	}
	return r.command(map[string]Kind{"Disabled": Stop, "Enabled": Resume}[update.Status], update.ICCID, "")
}
