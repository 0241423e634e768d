package simulator

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/simpoll/simpoll/libs/card"
)

// Every simulated card is on OneLink's CT platform.
var onelinkFormat = format{
	credentials: map[string]string{"appid": "C5010000000001", "password": "demo-password"},
	routes: map[string]route{
		"POST /get/token": onelinkLogin,
		"POST /query/sim-status": onelinkQuery(Status, func(c Card) object {
			return object{"cardStatus": onelinkStatuses[c.Status]}
		}),
		"POST /query/sim-data-usage": onelinkQuery(Usage, func(c Card) object {
			return object{"dataAmount": inUnits(c.UsedBytes, kb)}
		}),
		"POST /query/sim-real-name-status": onelinkQuery(Realname, func(c Card) object {
			return object{"realNameStatus": oneOrZero[c.Realname]}
		}),
		"POST /query/sim-data-margin": onelinkQuery(Package, func(c Card) object {
			return object{"accmMarginList": []object{{
				"offeringId": "21000001", "offeringName": c.PackageName, "totalAmount": inUnits(c.PackageBytes, kb),
				"useAmount": inUnits(c.PackageBytes-c.RemainingBytes(), kb), "remainAmount": inUnits(c.RemainingBytes(), kb),
			}}}
		}),
		"POST /change/sim-status": func(r *request) order {
			kind := map[string]Kind{"0": Stop, "1": Resume}[onelinkParams(r)["operType"]]
			return onelinkQuery(kind, func(c Card) object { return object{"iccid": c.ICCID} })(r)
		},
	},
	hasLogin: true,
	authenticate: func(r *request) problem {
		if !onelinkTransIDFits(r) {
			return malformed
		}
		return r.checkToken(onelinkParams(r)["token"])
	},
	refuse: func(p problem) reply {
		c := codeOf(p, onelinkCodes, http.StatusOK)
		return reply{status: c.status, body: object{"status": c.code, "message": p, "result": []object{}}}
	},
}

var onelinkCodes = map[problem]code{
	badToken:       {http.StatusOK, "12021"},
	badCredentials: {http.StatusOK, "12022"},
	noSuchCard:     {http.StatusOK, "11011"},
}

var onelinkStatuses = map[card.Status]string{
	card.StatusTestReady: "6", card.StatusInventory: "7", card.StatusActive: "2", card.StatusSuspended: "4", card.StatusTerminated: "9",
}

var oneOrZero = map[bool]string{true: "1", false: "0"}

var timeAndSequence = regexp.MustCompile(`^\d{22}$`)

func onelinkParams(r *request) map[string]string {
	var params map[string]string
	if !r.decode(&params) {
		return nil
	}
	return params
}

func onelinkTransIDFits(r *request) bool {
	rest, ours := strings.CutPrefix(onelinkParams(r)["transid"], r.credential("appid"))
	return ours && timeAndSequence.MatchString(rest)
}

func onelinkResult(result ...object) object {
	return object{"status": "0", "message": "正确", "result": append([]object{}, result...)}
}

func onelinkLogin(r *request) order {
	params := onelinkParams(r)
	right := params["appid"] == r.credential("appid") && params["password"] == r.credential("password") && onelinkTransIDFits(r)
	if right && params["refresh"] == "1" {
		r.sim.token = token{}
	}
	return r.login(right, func(token string, seconds int) any { return onelinkResult(object{"token": token, "ttl": seconds}) })
}

func onelinkQuery(kind Kind, result func(Card) object) route {
	return func(r *request) order {
		return r.single(kind, onelinkParams(r)["iccid"], onelinkResult(), func(c Card) any { return onelinkResult(result(c)) })
	}
}
