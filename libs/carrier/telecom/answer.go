package telecom

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/carrier/wire"
)

// These are the older CMP's codes. Its -1 is left out: it means either bad
// credentials or another customer's card.
var errorKinds = map[wire.Text]carrier.Kind{
	"-3":     carrier.CredentialsRefused, // bad signature
	"101004": carrier.Throttled,
}

// answer holds the fields of every reply. The calls share no envelope.
type answer struct {
	Result    wire.Text `json:"result"` // or RESULT
	Code      wire.Text `json:"code"`
	ResultMsg wire.Text `json:"resultMsg"`
	SMSG      wire.Text `json:"SMSG"`
	Msg       wire.Text `json:"msg"`

	TotalBytes  wire.Text `json:"-"`
	AuthStatus  wire.Text `json:"authStatus"`
	ProductInfo []struct {
		Status wire.Text `json:"productMainStatusCd"`
	} `json:"productInfo"`
	Body struct {
		Products []struct {
			Name wire.Text `json:"prod_name"`
		} `json:"prod_insts_info"`
	} `json:"body"`
}

var plainError = regexp.MustCompile(`(?s)^(-?\d+)(?:[：:](.*))?$`)

// parse reads a reply in JSON, XML or plain text: any call may fail in any of them.
func parse(reply wire.Reply) (a answer, err error) {
	if !reply.OK() {
		return a, reply.Refusal()
	}
	body := bytes.TrimSpace(reply.Body)
	if plain := plainError.FindSubmatch(body); plain != nil {
		a = answer{Result: wire.Text(plain[1]), ResultMsg: wire.Text(plain[2])}
	} else if bytes.HasPrefix(body, []byte("<")) {
		a, err = parseXML(body)
	} else {
		err = reply.Decode(&a)
	}
	if code := cmp.Or(a.Result, a.Code); err == nil && code != "0" {
		err = wire.Refusal(code, cmp.Or(a.ResultMsg, a.SMSG, a.Msg), errorKinds)
	}
	return a, err
}

type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

// find ignores depth and letter case, of which the sources say little.
func (e element) find(name string) wire.Text {
	if strings.EqualFold(e.XMLName.Local, name) {
		return wire.Text(strings.TrimSpace(e.Text))
	}
	for _, child := range e.Children {
		if text := child.find(name); text != "" {
			return text
		}
	}
	return ""
}

func parseXML(body []byte) (answer, error) {
	var root element
	decoder := xml.NewDecoder(bytes.NewReader(body))
	decoder.CharsetReader = charset.NewReaderLabel
	if err := decoder.Decode(&root); err != nil {
		return answer{}, fmt.Errorf("decoding the reply: %w", err)
	}
	return answer{
		Result:     cmp.Or(root.find("IRESULT"), root.find("result")),
		ResultMsg:  root.find("resultMsg"),
		SMSG:       root.find("SMSG"),
		TotalBytes: root.find("TOTAL_BYTES_CNT"),
	}, nil
}
