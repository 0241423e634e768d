package simulator

import (
	"crypto/md5"
	"fmt"
	"net/http"
	"net/url"

	"github.com/simpoll/simpoll/libs/card"
)

var telecomFormat = format{
	credentials: map[string]string{"app_key": "demoAppKey", "secret_key": "demoSecret"},
	routes: map[string]route{
		"GET /openapi/v1/prodinst/getTelephone": telecomLookup,
		"GET /openapi/v1/prodinst/queryCardMainStatus": func(r *request) order {
			return r.single(Status, telecomCard(r), object{"result": "0"}, func(c Card) any {
				return object{
					"result": "0", "resultMsg": "ok", "authStatus": oneOrZero[c.Realname],
					"productInfo": []object{{"productMainStatusCd": telecomStatuses[c.Status]}},
				}
			}).answering(Realname)
		},
		"GET /api/v1/openbill/queryTraffic": func(r *request) order {
			return r.single(Usage, telecomCard(r), fmt.Sprintf(telecomTraffic, ""), func(c Card) any {
				return fmt.Sprintf(telecomTraffic, inUnits(c.UsedBytes, mb)+"MB")
			})
		},
		"GET /api/v1/prod/qryProdInstInfo/{number}": func(r *request) order {
			return r.single(Package, telecomCard(r), object{"code": "0"}, func(c Card) any {
				return object{"code": "0", "body": object{"prod_insts_info": []object{{"prod_name": c.PackageName}}}}
			})
		},
		"GET /5gcmp/openapi/v1/common/disabledNumberService": func(r *request) order {
			if !r.URL.Query().Has("acctCd") {
				return order{}
			}
			return r.command(map[string]Kind{"19": Stop, "20": Resume}[r.URL.Query().Get("orderTypeId")], telecomCard(r), telecomDone)
		},
	},
	authenticate: func(r *request) problem {
		sorted, err := url.QueryUnescape(r.URL.Query().Encode())
		sum := md5.Sum([]byte(sorted + r.credential("secret_key") + r.Header.Get("Timestamp")))
		if err != nil || r.Header.Get("AppKey") != r.credential("app_key") || r.Header.Get("Sign") != fmt.Sprintf("%x", fmt.Sprintf("%x", sum)) {
			return badCredentials
		}
		return ""
	},
	refuse: func(p problem) reply {
		if p == badCredentials {
			return ok("-3：" + string(p))
		}
		c := codeOf(p, map[problem]code{noSuchCard: {http.StatusOK, "-4"}}, http.StatusOK)
		return reply{status: c.status, body: object{"result": c.code, "resultMsg": p}}
	},
}

const (
	telecomTraffic = `<root><web:NEW_DATA_TICKET_QRsp xmlns:web="http://www.example.org/webservice">` +
		`<IRESULT>0</IRESULT><TOTAL_BYTES_CNT>%s</TOTAL_BYTES_CNT></web:NEW_DATA_TICKET_QRsp></root>`
	telecomDone = `<businessServiceResponse><result>0</result><resultMsg>ok</resultMsg></businessServiceResponse>`
)

var telecomStatuses = map[card.Status]string{
	card.StatusTestReady: "1", card.StatusInventory: "3", card.StatusActive: "4", card.StatusSuspended: "5", card.StatusTerminated: "7",
}

func telecomCard(r *request) string { return r.sim.fleet.iccidOf(r.URL.Query().Get("access_number")) }

func telecomLookup(r *request) order {
	return r.single(Lookup, r.URL.Query().Get("iccid"), object{"RESULT": "0"}, func(c Card) any {
		// Updating a card is what indexes its number.
		r.sim.UpdateCard(c.ICCID, func(*Card) {})
		return object{"RESULT": "0", "SMSG": c.MSISDN}
	})
}
