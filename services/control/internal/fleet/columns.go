package fleet

import (
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/policy"
)

// A column maps one of tb_iot_card's to a Card, both ways. Cards are read and
// written in thousands, so they go as typed arrays, not as JSON.
type column struct {
	name, sqlType string
	// scanner gives a place to scan into, and what then moves its value to a card.
	scanner func() (target any, assign func(*Card) error)
	array   func([]*Card) any
	same    func(a, b *Card) bool
}

var columns = func() []column {
	list := []column{
		plain("iccid", "text", func(c *Card) *string { return &c.ICCID }),
		plain("account", "text", func(c *Card) *string { return &c.Account }),
		plain("msisdn", "text", func(c *Card) *string { return &c.MSISDN }),
		plain("category", "text", func(c *Card) *string { return &c.Category }),
		plain("polling_disabled", "boolean", func(c *Card) *bool { return &c.Disabled }),
		plain("usage_limit_bytes", "bigint", func(c *Card) *int64 { return &c.UsageLimit }),
		plain("revision", "bigint", func(c *Card) *int64 { return &c.Revision }),
		plain("born_revision", "bigint", func(c *Card) *int64 { return &c.Born }),
		plain("arriving", "boolean", func(c *Card) *bool { return &c.Arriving }),
		instant("created_at", func(c *Card) *time.Time { return &c.CreatedAt }),

		mapped("status", "text", func(c *Card) pgtype.Text {
			return pgtype.Text{String: c.Values.Status.String(), Valid: c.Values.Has.Has(card.CheckStatus)}
		}, func(c *Card, v pgtype.Text) error {
			if !v.Valid {
				return nil
			}
			status, err := card.ParseStatus(v.String)
			c.Values.SetStatus(status)
			return err
		}),
		mapped("used_bytes", "bigint", func(c *Card) pgtype.Int8 {
			return pgtype.Int8{Int64: c.Values.UsedBytes, Valid: c.Values.Has.Has(card.CheckUsage)}
		}, func(c *Card, v pgtype.Int8) error {
			c.Values.UsedBytes = v.Int64
			return c.know(card.CheckUsage, v.Valid)
		}),
		instant("usage_as_of", func(c *Card) *time.Time { return &c.Values.UsageAsOf }),
		instant("cycle_start", func(c *Card) *time.Time { return &c.CycleStart }),
		mapped("realname", "boolean", func(c *Card) pgtype.Bool {
			return pgtype.Bool{Bool: c.Values.Realname, Valid: c.Values.Has.Has(card.CheckRealname)}
		}, func(c *Card, v pgtype.Bool) error {
			c.Values.Realname = v.Bool
			return c.know(card.CheckRealname, v.Valid)
		}),
		mapped("package_name", "text", func(c *Card) pgtype.Text {
			return pgtype.Text{String: c.Values.Package.Name, Valid: c.Values.Has.Has(card.CheckPackage)}
		}, func(c *Card, v pgtype.Text) error {
			c.Values.Package.Name = v.String
			return c.know(card.CheckPackage, v.Valid)
		}),
		amount("package_total_bytes", func(c *Card) *card.Bytes { return &c.Values.Package.Total }),
		amount("package_remaining_bytes", func(c *Card) *card.Bytes { return &c.Values.Package.Remaining }),
		instant("package_expires_at", func(c *Card) *time.Time { return &c.Values.Package.ExpiresAt }),

		document("failures", func(c *Card) (failures [card.NumChecks]card.Failure) {
			for check, attempt := range c.Attempts {
				failures[check] = attempt.Failure
			}
			return failures
		}, func(c *Card, failures [card.NumChecks]card.Failure) {
			for check, failure := range failures {
				c.Attempts[check].Failure = failure
			}
		}),
		small("alerting", func(c *Card) *card.Checks { return &c.Alerting }),
		plain("open_command_id", "text", func(c *Card) *string { return &c.Command.ID }),
		document("control", func(c *Card) card.Control { return c.Control }, func(c *Card, v card.Control) { c.Control = v }),
		small("usage_level", func(c *Card) *policy.UsageLevel { return &c.UsageLevel }),
		small("auto_stop", func(c *Card) *AutoStop { return &c.AutoStop }),
		instant("auto_resume_at", func(c *Card) *time.Time { return &c.AutoResumeAt }),
	}
	for check := range card.AllChecks.All() {
		list = append(list,
			instant(check.String()+"_checked_at", func(c *Card) *time.Time { return &c.Attempts[check].StartedAt }),
			instant(ReadAtColumn(check), func(c *Card) *time.Time { return &c.Attempts[check].ReadAt }))
	}
	return list
}()

// ReadAtColumn names the column that holds when a check last succeeded.
func ReadAtColumn(check card.Check) string { return check.String() + "_read_at" }

func (c *Card) know(check card.Check, known bool) error {
	if known {
		c.Values.Has.Add(check)
	}
	return nil
}

func mapped[T comparable](name, sqlType string, get func(*Card) T, set func(*Card, T) error) column {
	return compared(name, sqlType, get, set, func(a, b *Card) bool { return get(a) == get(b) })
}

func compared[T any](name, sqlType string, get func(*Card) T, set func(*Card, T) error, same func(a, b *Card) bool) column {
	return column{
		name: name, sqlType: sqlType, same: same,
		scanner: func() (any, func(*Card) error) {
			value := new(T)
			return value, func(c *Card) error { return set(c, *value) }
		},
		array: func(cards []*Card) any {
			values := make([]T, len(cards))
			for i, c := range cards {
				values[i] = get(c)
			}
			return pgtype.FlatArray[T](values)
		},
	}
}

func converted[F comparable, T any](name, sqlType string, field func(*Card) *F, to func(F) T, from func(T) F) column {
	return compared(name, sqlType, func(c *Card) T { return to(*field(c)) }, func(c *Card, v T) error {
		*field(c) = from(v)
		return nil
	}, func(a, b *Card) bool { return *field(a) == *field(b) })
}

func plain[T comparable](name, sqlType string, field func(*Card) *T) column {
	same := func(v T) T { return v }
	return converted(name, sqlType, field, same, same)
}

func small[F ~uint8](name string, field func(*Card) *F) column {
	return converted(name, "smallint", field, func(v F) int16 { return int16(v) }, func(v int16) F { return F(v) })
}

func instant(name string, field func(*Card) *time.Time) column {
	return converted(name, "timestamptz", field,
		func(t time.Time) pgtype.Timestamptz { return pgtype.Timestamptz{Time: t, Valid: !t.IsZero()} },
		func(v pgtype.Timestamptz) time.Time { return v.Time })
}

func amount(name string, field func(*Card) *card.Bytes) column {
	return converted(name, "bigint", field,
		func(b card.Bytes) pgtype.Int8 { return pgtype.Int8{Int64: b.N, Valid: b.Known} },
		func(v pgtype.Int8) card.Bytes { return card.Bytes{N: v.Int64, Known: v.Valid} })
}

// document is a jsonb column for what most cards lack. The zero value is NULL.
func document[T comparable](name string, get func(*Card) T, set func(*Card, T)) column {
	return compared(name, "jsonb", func(c *Card) []byte {
		var zero T
		if get(c) == zero {
			return nil
		}
		encoded, _ := json.Marshal(get(c)) // Numbers, text and times always encode.
		return encoded
	}, func(c *Card, encoded []byte) error {
		if encoded == nil {
			return nil
		}
		var value T
		err := json.Unmarshal(encoded, &value)
		set(c, value)
		return err
	}, func(a, b *Card) bool { return get(a) == get(b) })
}
