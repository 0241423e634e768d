package simulator

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/simpoll/simpoll/libs/card"
)

// The admin API has no authentication: serve a simulator on loopback only.
func (s *Simulator) routeAdmin() {
	for pattern, handle := range map[string]func(*request) (any, error){
		"GET /admin/credentials":     func(*request) (any, error) { return s.Credentials(), nil },
		"GET /admin/behaviour":       func(*request) (any, error) { return behaviourJSON(new(s.Behaviour())), nil },
		"PATCH /admin/behaviour":     s.patchBehaviour,
		"GET /admin/cards/{iccid}":   func(r *request) (any, error) { return s.patchCard(r.PathValue("iccid"), []byte("{}")) },
		"PATCH /admin/cards/{iccid}": func(r *request) (any, error) { return s.patchCard(r.PathValue("iccid"), r.body) },
		"POST /admin/faults":         s.postFault,
		"DELETE /admin/faults":       func(r *request) (any, error) { s.ClearFaults(r.URL.Query()["iccid"]...); return object{}, nil },
		"GET /admin/record":          func(*request) (any, error) { return s.Record(), nil },
		"PUT /admin/record":          s.putRecord,
		"GET /admin/stats":           s.getStats,
	} {
		s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			var answer any
			body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
			if err == nil {
				answer, err = handle(&request{Request: r, body: body, sim: s})
			}
			switch {
			case errors.Is(err, errNoCard):
				write(w, reply{status: http.StatusNotFound, body: object{"error": err.Error()}})
			case err != nil:
				write(w, reply{status: http.StatusBadRequest, body: object{"error": err.Error()}})
			default:
				write(w, ok(answer))
			}
		})
	}
}

var errNoCard = errors.New(string(noSuchCard))

func (s *Simulator) patchBehaviour(r *request) (answer any, err error) {
	s.Adjust(func(b *Behaviour) {
		changed := *b
		answer = behaviourJSON(&changed)
		if err = decodeStrictly(r.body, answer); err == nil {
			*b = changed
		}
	})
	return answer, err
}

func (s *Simulator) patchCard(iccid string, body []byte) (answer any, err error) {
	_, found := s.UpdateCard(iccid, func(c *Card) {
		changed := *c
		answer = cardJSON(&changed)
		if err = decodeStrictly(body, answer); err == nil {
			*c = changed
		}
	})
	if !found {
		return nil, errNoCard
	}
	return answer, err
}

func (s *Simulator) postFault(r *request) (any, error) {
	var fault Fault
	answer := faultJSON(&fault)
	if err := decodeStrictly(r.body, answer); err != nil {
		return nil, err
	}
	if !slices.Contains(effects, fault.Effect) {
		return nil, fmt.Errorf("effect: want one of %v", effects)
	}
	if fault.Kind != "" && !slices.Contains(cardKinds, fault.Kind) {
		return nil, fmt.Errorf("kind: want one of %v", cardKinds)
	}
	s.AddFault(fault)
	return answer, nil
}

func (s *Simulator) putRecord(r *request) (any, error) {
	var record struct {
		Limit uint32 `json:"limit"`
	}
	if err := decodeStrictly(r.body, &record); err != nil {
		return nil, err
	}
	s.StartRecord(int(record.Limit))
	return record, nil
}

func (s *Simulator) getStats(*request) (any, error) {
	const slack = 50 * time.Millisecond
	record := s.Record()
	return object{
		"total_calls":     s.TotalCalls(),
		"recorded_calls":  len(record.Calls),
		"rate":            record.Rate(),
		"overlaps":        len(record.Overlaps(slack)),
		"peak_concurrent": record.PeakConcurrent(slack),
	}, nil
}

func decodeStrictly(body []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// The JSON forms point into their values, so decoding one changes only the fields given.

func behaviourJSON(b *Behaviour) any {
	return &struct {
		Latency           *duration `json:"latency"`
		Limit             *int      `json:"limit"`
		MaxConcurrent     *int      `json:"max_concurrent"`
		RetryAfter        *duration `json:"retry_after"`
		BatchLimit        *int      `json:"batch_limit"`
		CommandGap        *duration `json:"command_gap"`
		AllValues         *bool     `json:"all_values"`
		Hang              *bool     `json:"hang"`
		Down              *bool     `json:"down"`
		RefuseCredentials *bool     `json:"refuse_credentials"`
	}{
		(*duration)(&b.Latency), &b.Limit, &b.MaxConcurrent, (*duration)(&b.RetryAfter), &b.BatchLimit,
		(*duration)(&b.CommandGap), &b.AllValues, &b.Hang, &b.Down, &b.RefuseCredentials,
	}
}

func cardJSON(c *Card) any {
	return &struct {
		MSISDN           *string     `json:"msisdn"`
		Status           *statusName `json:"status"`
		UsedBytes        *int64      `json:"used_bytes"`
		Realname         *bool       `json:"realname"`
		PackageName      *string     `json:"package_name"`
		PackageBytes     *int64      `json:"package_bytes"`
		PackageExpiresAt *time.Time  `json:"package_expires_at"`
	}{&c.MSISDN, (*statusName)(&c.Status), &c.UsedBytes, &c.Realname, &c.PackageName, &c.PackageBytes, &c.PackageExpiresAt}
}

func faultJSON(f *Fault) any {
	return &struct {
		ICCID  *string   `json:"iccid"`
		Kind   *Kind     `json:"kind"`
		Effect *Effect   `json:"effect"`
		Delay  *duration `json:"delay"`
		Times  *int      `json:"times"`
	}{&f.ICCID, &f.Kind, &f.Effect, (*duration)(&f.Delay), &f.Times}
}

type duration time.Duration

func (d *duration) MarshalText() ([]byte, error) { return []byte(time.Duration(*d).String()), nil }

func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = duration(parsed)
	return err
}

type statusName card.Status

func (s *statusName) MarshalText() ([]byte, error) { return []byte(card.Status(*s).String()), nil }

func (s *statusName) UnmarshalText(text []byte) error {
	parsed, err := card.ParseStatus(string(text))
	*s = statusName(parsed)
	return err
}
