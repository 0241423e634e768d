package gateway

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/carrier/wire"
)

// row is one card's result. Its values stay raw, so that a bad one fails
// neither the others nor the reply.
type row struct {
	ICCID     wire.Text       `json:"iccid"`
	Status    json.RawMessage `json:"status"`
	UsedBytes json.RawMessage `json:"used_bytes"`
	Realname  json.RawMessage `json:"realname"`
	Package   json.RawMessage `json:"package"`
	Error     *problem        `json:"error"`
}

type problem struct {
	Code    wire.Text `json:"code"`
	Message wire.Text `json:"message"`
}

// UnmarshalJSON takes an error of any other shape as its own message.
func (p *problem) UnmarshalJSON(data []byte) error {
	type plain problem
	if err := json.Unmarshal(data, (*plain)(p)); err != nil || *p == (problem{}) {
		return p.Message.UnmarshalJSON(data)
	}
	return nil
}

func (p *problem) as(kind carrier.Kind) error {
	return &carrier.Error{Kind: kind, Code: string(p.Code), Message: string(p.Message)}
}

func (r *row) result(asked card.Check) carrier.Result {
	iccid := string(r.ICCID)
	if r.Error != nil {
		return carrier.Result{ICCID: iccid, Err: r.Error.as(carrier.Rejected)}
	}
	var values card.Values
	for _, field := range [...]struct {
		check card.Check
		name  string
		raw   json.RawMessage
	}{
		{card.CheckStatus, "status", r.Status},
		{card.CheckUsage, "used_bytes", r.UsedBytes},
		{card.CheckRealname, "realname", r.Realname},
		{card.CheckPackage, "package", r.Package},
	} {
		err := errMissing
		if len(field.raw) > 0 && string(field.raw) != "null" {
			err = set(&values, field.check, field.raw)
		}
		if err != nil && field.check == asked {
			return carrier.Result{ICCID: iccid, Err: wire.Unusable("%s: %v", field.name, err)}
		}
	}
	return carrier.Result{ICCID: iccid, Values: values}
}

var errMissing = errors.New("missing from the result")

func set(values *card.Values, check card.Check, raw json.RawMessage) error {
	switch check {
	case card.CheckStatus:
		var name wire.Text
		if err := name.UnmarshalJSON(raw); err != nil {
			return err
		}
		status, err := card.ParseStatus(string(name))
		values.SetStatus(status)
		return err
	case card.CheckUsage:
		used, err := strconv.ParseInt(string(raw), 10, 64)
		if err != nil || used < 0 {
			return fmt.Errorf("want a whole number, 0 or more, not %s", raw)
		}
		values.SetUsage(used)
	case card.CheckRealname:
		if string(raw) != "true" && string(raw) != "false" {
			return fmt.Errorf("want true or false, not %s", raw)
		}
		values.SetRealname(string(raw) == "true")
	default:
		plan, err := parsePackage(raw)
		if err != nil {
			return err
		}
		values.SetPackage(plan)
	}
	return nil
}

func parsePackage(raw json.RawMessage) (card.Package, error) {
	var given struct {
		Name      string    `json:"name"`
		Total     *int64    `json:"total_bytes"`
		Remaining *int64    `json:"remaining_bytes"`
		ExpiresAt time.Time `json:"expires_at"`
	}
	if err := json.Unmarshal(raw, &given); err != nil {
		return card.Package{}, err
	}
	plan := card.Package{
		Name:      wire.Printable(given.Name),
		Total:     known(given.Total),
		Remaining: known(given.Remaining),
		ExpiresAt: given.ExpiresAt,
	}
	if plan.Total.N < 0 || plan.Remaining.N < 0 {
		return plan, errors.New("an amount is negative")
	}
	if plan == (card.Package{}) {
		return plan, errors.New("empty")
	}
	return plan, nil
}

func known(n *int64) card.Bytes {
	if n == nil {
		return card.Bytes{}
	}
	return card.KnownBytes(*n)
}
