package simulator

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"

	"github.com/simpoll/simpoll/libs/card"
)

const soracomAPIKey = "api-demo"

var soracomFormat = format{
	credentials: map[string]string{"auth_key_id": "keyId-demo", "auth_key": "secret-demo"},
	routes: map[string]route{
		"POST /auth":                 soracomLogin,
		"GET /query/sims":            soracomSearch,
		"GET /stats/air/sims/{id}":   soracomStats,
		"GET /sims/{id}":             soracomCall(Status, Package),
		"POST /sims/{id}/deactivate": soracomCall(Stop),
		"POST /sims/{id}/activate":   soracomCall(Resume),
	},
	hasLogin: true,
	authenticate: func(r *request) problem {
		if r.Header.Get("X-Soracom-API-Key") != soracomAPIKey {
			return badToken
		}
		return r.checkToken(r.Header.Get("X-Soracom-Token"))
	},
	refuse: func(p problem) reply {
		return reply{
			status:     cmp.Or(soracomRefusals[p], http.StatusBadRequest),
			body:       object{"code": ownCodes[p], "message": p},
			waitHeader: "X-Soracom-Ratelimit-Seconds-Before-Refresh",
		}
	},
}

var soracomRefusals = map[problem]int{
	throttled:      http.StatusTooManyRequests,
	badCredentials: http.StatusUnauthorized,
	badToken:       http.StatusUnauthorized,
	noSuchCard:     http.StatusNotFound,
}

// Soracom has no status for inventory.
var soracomStatuses = map[card.Status]string{
	card.StatusTestReady: "ready", card.StatusInventory: "ready", card.StatusActive: "active",
	card.StatusSuspended: "inactive", card.StatusTerminated: "terminated",
}

func soracomLogin(r *request) order {
	var auth struct{ AuthKeyID, AuthKey string }
	right := r.decode(&auth) && auth.AuthKeyID == r.credential("auth_key_id") && auth.AuthKey == r.credential("auth_key")
	return r.login(right, func(token string, _ int) any {
		return object{"apiKey": soracomAPIKey, "token": token, "operatorId": "OP0000000001"}
	})
}

func soracomSIM(c Card) any {
	imsi := "44" + c.MSISDN
	subscriber := object{"imsi": imsi, "msisdn": c.MSISDN, "subscription": c.PackageName}
	profile := object{"iccid": c.ICCID, "primaryImsi": imsi, "subscribers": object{imsi: subscriber}}
	return object{"simId": c.ICCID, "status": soracomStatuses[c.Status], "activeProfileId": c.ICCID, "profiles": object{c.ICCID: profile}}
}

func soracomCall(kind Kind, also ...Kind) route {
	return func(r *request) order {
		return r.single(kind, r.PathValue("id"), object{}, soracomSIM).answering(also...)
	}
}

// soracomSearch keeps the real defaults: ten results, which must match every ICCID.
func soracomSearch(r *request) order {
	query := r.URL.Query()
	iccids := query["iccid"]
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "10"))
	if err != nil || limit > 100 {
		return order{}
	}
	if len(iccids) > 1 && query.Get("search_type") != "or" {
		limit = 0
	}
	return order{kind: Status, also: []Kind{Package}, iccids: iccids, maxCards: 100, answer: func(rows []row) reply {
		sims := []any{}
		for _, c := range rows {
			if c.problem == "" && len(sims) < limit {
				sims = append(sims, soracomSIM(c.Card))
			}
		}
		return ok(sims)
	}}
}

func soracomStats(r *request) order {
	query := r.URL.Query()
	from, err := strconv.ParseInt(query.Get("from"), 10, 64)
	if err != nil || !query.Has("to") || !slices.Contains([]string{"month", "day", "minutes"}, query.Get("period")) {
		return order{}
	}
	return r.single(Usage, r.PathValue("id"), []object{{"unixtime": from}}, func(c Card) any {
		if c.UsedBytes == 0 || c.Status == card.StatusTerminated {
			return []object{}
		}
		up := c.UsedBytes / 4
		traffic := object{"uploadByteSizeTotal": up, "downloadByteSizeTotal": c.UsedBytes - up}
		return []object{{"unixtime": from, "dataTrafficStatsMap": object{"s1.standard": traffic}}}
	})
}
