package wire

import (
	"context"
	"regexp"
	"time"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
)

// China is the zone of the Chinese carriers' clocks. It has no summer time.
var China = time.FixedZone("CST", 8*60*60)

// A Reading gathers one card's values from the fields of a reply. A bad value
// fails the card if it is the one asked for, and is dropped otherwise.
type Reading struct {
	carrier.Result
	Asked card.Check
}

// NewReading begins the reading of a card.
func NewReading(iccid string, asked card.Check) *Reading {
	return &Reading{Result: carrier.Result{ICCID: iccid}, Asked: asked}
}

// Fail says why a field gives no value for a check.
func (r *Reading) Fail(check card.Check, field string, format string, args ...any) {
	if check == r.Asked {
		r.Err = Unusable(field+": "+format, args...)
	}
}

// Status records the status that a carrier's code stands for.
func (r *Reading) Status(field string, code Text, statuses map[Text]card.Status) {
	if status, ok := statuses[code]; ok {
		r.Values.SetStatus(status)
	} else {
		r.Fail(card.CheckStatus, field, "unknown status %q", code)
	}
}

// Usage records the data used in the billing cycle.
func (r *Reading) Usage(field string, amount Text, unit Unit) {
	if used, err := unit.Bytes(amount); err == nil {
		r.Values.SetUsage(used)
	} else {
		r.Fail(card.CheckUsage, field, "%v", err)
	}
}

// Realname records whether a carrier's code stands for a verified card.
func (r *Reading) Realname(field string, code Text, codes map[Text]bool) {
	if verified, ok := codes[code]; ok {
		r.Values.SetRealname(verified)
	} else {
		r.Fail(card.CheckRealname, field, "unknown code %q", code)
	}
}

// PackageName records a package of which only the name is known.
func (r *Reading) PackageName(field string, name Text) {
	if printable := Printable(string(name)); printable != "" {
		r.Values.SetPackage(card.Package{Name: printable})
	} else {
		r.Fail(card.CheckPackage, field, "missing")
	}
}

var msisdnShape = regexp.MustCompile(`^\d{5,20}$`)

// IsMSISDN reports whether a text has the shape of a phone number.
func IsMSISDN(text Text) bool { return msisdnShape.MatchString(string(text)) }

// Number records the card's MSISDN, if the text is one.
func (r *Reading) Number(msisdn Text) {
	if IsMSISDN(msisdn) {
		r.MSISDN = string(msisdn)
	}
}

// Done gives the result: the values, or the error alone.
func (r *Reading) Done() carrier.Result {
	if r.Err != nil {
		r.Values = card.Values{}
	}
	return r.Result
}

// EachCard is Read for an API that takes one card a call. A rejection is that
// card's error, and any other failure the whole call's.
func EachCard(
	ctx context.Context, check card.Check, cards []carrier.Card,
	read func(context.Context, carrier.Card, *Reading) error,
) ([]carrier.Result, error) {
	results := make([]carrier.Result, 0, len(cards))
	for _, c := range cards {
		reading := NewReading(c.ICCID, check)
		err := read(ctx, c, reading)
		if err != nil {
			reading.Err = err
		}
		// Even a failed call's result is given, for the MSISDN that it may hold.
		results = append(results, reading.Done())
		if err != nil && !isRejection(err) {
			return results, err
		}
	}
	return results, nil
}

func isRejection(err error) bool {
	kind := carrier.KindOf(err)
	return kind == carrier.Rejected || kind == carrier.Final
}

// Refusal is the error behind a carrier's code. A code that kinds lacks is
// carrier.Rejected: the carrier works, and has said no.
func Refusal(code, message Text, kinds map[Text]carrier.Kind) error {
	if code == "" {
		return &carrier.Error{Message: "the reply has no result code. " + string(message)}
	}
	kind, ok := kinds[code]
	if !ok {
		kind = carrier.Rejected
	}
	return &carrier.Error{Kind: kind, Code: string(code), Message: string(message)}
}

// Unsupported is the error for a check that a connector's Spec does not offer.
func Unsupported(check card.Check) error {
	return &carrier.Error{Kind: carrier.Final, Code: "unsupported", Message: "the carrier has no " + check.String() + " check"}
}
