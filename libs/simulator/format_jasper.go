package simulator

import (
	"net/http"

	"github.com/simpoll/simpoll/libs/card"
)

var jasperFormat = format{
	credentials: map[string]string{"username": "demo.user", "api_key": "11111111-2222-3333-4444-555555555555"},
	routes: map[string]route{
		"GET /devices/{iccid}/ctdUsages": func(r *request) order {
			return r.single(Status, r.PathValue("iccid"), object{}, func(c Card) any {
				return object{
					"iccid": c.ICCID, "msisdn": c.MSISDN, "status": jasperStatuses[c.Status],
					"ratePlan": c.PackageName, "ctdDataUsage": c.UsedBytes,
				}
			}).answering(Usage, Package)
		},
		"PUT /devices/{iccid}": func(r *request) order {
			var edit struct{ Status string }
			if !r.decode(&edit) {
				return order{}
			}
			iccid := r.PathValue("iccid")
			return r.command(map[string]Kind{"DEACTIVATED": Stop, "ACTIVATED": Resume}[edit.Status], iccid, object{"iccid": iccid})
		},
	},
	authenticate: func(r *request) problem {
		if !r.hasBasicAuth("username", "api_key") {
			return badCredentials
		}
		return ""
	},
	refuse: func(p problem) reply {
		c := codeOf(p, jasperCodes, http.StatusBadRequest)
		return reply{status: c.status, body: object{"errorCode": c.code, "errorMessage": p}}
	},
}

var jasperCodes = map[problem]code{
	throttled:      {http.StatusTooManyRequests, "40000029"},
	badCredentials: {http.StatusUnauthorized, "10000001"},
	malformed:      {http.StatusBadRequest, "10000023"},
	noSuchCard:     {http.StatusNotFound, "20000001"},
}

var jasperStatuses = map[card.Status]string{
	card.StatusTestReady: "TEST_READY", card.StatusInventory: "INVENTORY", card.StatusActive: "ACTIVATED",
	card.StatusSuspended: "DEACTIVATED", card.StatusTerminated: "RETIRED",
}
