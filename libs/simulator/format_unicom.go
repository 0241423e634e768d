package simulator

import (
	"fmt"
	"net/http"

	"github.com/emmansun/gmsm/sm3"

	"github.com/simpoll/simpoll/libs/card"
)

var unicomFormat = format{
	credentials: map[string]string{"app_id": "demoAppId1", "app_secret": "demoSecret0123456789", "open_id": "demoOpenId"},
	routes: map[string]route{
		"POST /wsGetTerminalDetails/V1/1Main/vV1.1": unicomDetails,
		"POST /wsEditTerminal/V1/1Main/vV1.1":       unicomEdit,
	},
	authenticate: func(r *request) problem {
		e := unicomEnvelopeOf(r)
		signed := fmt.Appendf(nil, "app_id%stimestamp%strans_id%s%s", e.AppID, e.Timestamp, e.TransID, r.credential("app_secret"))
		if e.AppID != r.credential("app_id") || e.Data.OpenID != r.credential("open_id") || e.Token != fmt.Sprintf("%x", sm3.Sum(signed)) {
			return badCredentials
		}
		return ""
	},
	refuse: func(p problem) reply {
		c := codeOf(p, map[problem]code{forbidden: {http.StatusOK, "1104"}}, http.StatusOK)
		if p == badCredentials || p == throttled {
			return reply{status: c.status, body: object{"status": c.code, "message": p}}
		}
		return ok(unicomResult(object{"resultCode": c.code, "resultDesc": p}))
	},
}

var unicomStatuses = map[card.Status]string{
	card.StatusTestReady: "0", card.StatusInventory: "7", card.StatusActive: "2", card.StatusSuspended: "3", card.StatusTerminated: "4",
}

type unicomEnvelope struct {
	AppID     string `json:"app_id"`
	Timestamp string `json:"timestamp"`
	TransID   string `json:"trans_id"`
	Token     string `json:"token"`
	Data      struct {
		OpenID      string   `json:"openId"`
		ICCIDs      []string `json:"iccids"`
		ICCID       string   `json:"iccid"`
		ChangeType  string   `json:"changeType"`
		TargetValue string   `json:"targetValue"`
	} `json:"data"`
}

func unicomEnvelopeOf(r *request) (e unicomEnvelope) {
	if !r.decode(&e) {
		return unicomEnvelope{}
	}
	return e
}

func unicomResult(data object) object { return object{"status": "0000", "message": "ok", "data": data} }

// unicomDetails leaves unknown cards out. A row has no place for an error, so a
// card that fails has empty values.
func unicomDetails(r *request) order {
	answer := func(rows []row) reply {
		terminals := []object{}
		for _, c := range rows {
			switch c.problem {
			case noSuchCard:
			case "":
				terminals = append(terminals, object{
					"iccid": c.ICCID, "msisdn": c.MSISDN, "simStatus": unicomStatuses[c.Status], "ratePlan": c.PackageName,
					"realNameStatus":       map[bool]string{true: "2", false: "1"}[c.Realname],
					"monthToDateDataUsage": inUnits(c.UsedBytes, mb),
				})
			default:
				terminals = append(terminals, object{"iccid": c.ICCID, "simStatus": "", "realNameStatus": "", "monthToDateDataUsage": ""})
			}
		}
		return ok(unicomResult(object{"resultCode": "0000", "terminals": terminals}))
	}
	return order{kind: Status, also: reads, iccids: unicomEnvelopeOf(r).Data.ICCIDs, maxCards: 50, answer: answer}
}

func unicomEdit(r *request) order {
	data := unicomEnvelopeOf(r).Data
	if data.ChangeType != "3" {
		return order{}
	}
	done := unicomResult(object{"resultCode": "0000", "iccid": data.ICCID})
	return r.command(map[string]Kind{"3": Stop, "2": Resume}[data.TargetValue], data.ICCID, done)
}
