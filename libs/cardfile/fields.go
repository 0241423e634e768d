package cardfile

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/simpoll/simpoll/libs/card"
)

// field is one column of the card layout: how it is headed, read and written.
type field struct {
	name string
	// aliases are its other headers, separated by spaces.
	aliases string
	// verbatim marks free text, in which "-" and full-width letters are meant.
	verbatim bool
	parse    func(cell string, n notation, row *Row) error
	// format gives a cell for WriteTable.
	format func(row *Row) any
}

// notation is what a cell leaves to its file and header to say.
type notation struct {
	dialect
	unit int64
}

func (c column) read(cell string, d dialect, row *Row) error {
	if c.verbatim {
		cell = text(cell)
	} else {
		cell = value(cell)
	}
	if cell == "" || !c.verbatim && !c.isICCID() && placeholder(cell) {
		return nil
	}
	return c.parse(cell, notation{d, c.unit}, row)
}

// newField joins a parser to a place in Row. get also reports whether the row has a value.
func newField[T any](name, aliases string, parse func(string, notation) (T, error), get func(*Row) (T, bool), set func(*Row, T)) *field {
	return &field{
		name: name, aliases: aliases,
		parse: func(cell string, n notation, row *Row) error {
			v, err := parse(cell, n)
			if err == nil {
				set(row, v)
			}
			return err
		},
		format: func(row *Row) any {
			if v, ok := get(row); ok {
				return v
			}
			return nil
		},
	}
}

func stringField(name, aliases string, parse func(string, notation) (string, error), at func(*Row) *string) *field {
	return newField(name, aliases, parse,
		func(r *Row) (string, bool) { return *at(r), true },
		func(r *Row, s string) { *at(r) = s })
}

func textField(name, aliases string, maxLength int, at func(*Row) *string) *field {
	f := stringField(name, aliases, func(cell string, _ notation) (string, error) {
		if utf8.RuneCountInString(cell) > maxLength {
			return "", fmt.Errorf("%.40q… is longer than %d characters", cell, maxLength)
		}
		if strings.ContainsFunc(cell, unicode.IsControl) {
			return "", fmt.Errorf("%.40q holds a line break or another control character", cell)
		}
		return cell, nil
	}, at)
	f.verbatim = true
	return f
}

func bytesField(name, aliases string, at func(*Row) *card.Bytes) *field {
	return newField(name, aliases, parseAmount,
		func(r *Row) (int64, bool) { return at(r).N, at(r).Known },
		func(r *Row, n int64) { *at(r) = card.KnownBytes(n) })
}

func timeField(name, aliases string, at func(*Row) *time.Time) *field {
	return newField(name, aliases, parseTime,
		func(r *Row) (time.Time, bool) { return *at(r), !at(r).IsZero() },
		func(r *Row, t time.Time) { *at(r) = t })
}

func checkedAtField(c card.Check, aliases string) *field {
	return timeField(c.String()+"_checked_at", aliases, func(r *Row) *time.Time { return &r.CheckedAt[c] })
}

// ofPackage makes a field one part of the package, which is known once any part is.
func ofPackage(f *field) *field {
	parse, format := f.parse, f.format
	f.parse = func(cell string, n notation, row *Row) error {
		row.Values.Has.Add(card.CheckPackage)
		return parse(cell, n, row)
	}
	f.format = func(row *Row) any {
		if !row.Values.Has.Has(card.CheckPackage) {
			return nil
		}
		return format(row)
	}
	return f
}

var iccidField = stringField("iccid", "iccids sim_iccid iccid号 iccid号码 iccid卡号 卡iccid 集成电路卡识别码",
	parseICCID, func(r *Row) *string { return &r.ICCID })

// fields are the columns of an exported file, in order.
var fields = []*field{
	iccidField,
	textField("account", "carrier_account 账户 运营商账户", 48, func(r *Row) *string { return &r.Account }),
	stringField("msisdn", "phone phone_number 卡号 号码 手机号 手机号码 物联卡号 物联网卡号 接入号 接入号码 msisdn号",
		parseMSISDN, func(r *Row) *string { return &r.MSISDN }),
	textField("category", "group 分组 分类 类别 卡分组", 64, func(r *Row) *string { return &r.Category }),
	newField("polling_enabled", "启用轮询", parseYesNo,
		func(r *Row) (bool, bool) {
			return r.PollingEnabled != nil && *r.PollingEnabled, r.PollingEnabled != nil
		},
		func(r *Row, on bool) { r.PollingEnabled = &on }),
	bytesField("usage_limit_bytes", "usage_limit 流量上限 用量上限", func(r *Row) *card.Bytes { return &r.UsageLimit }),

	newField("status", "card_status sim_status 状态 卡状态 sim卡状态", parseStatus,
		func(r *Row) (card.Status, bool) { return r.Values.Status, r.Values.Has.Has(card.CheckStatus) },
		func(r *Row, s card.Status) { r.Values.SetStatus(s) }),
	newField("used_bytes", "used usage data_usage 用量 已用流量 已使用流量 本月用量", parseAmount,
		func(r *Row) (int64, bool) { return r.Values.UsedBytes, r.Values.Has.Has(card.CheckUsage) },
		func(r *Row, n int64) { r.Values.SetUsage(n) }),
	timeField("usage_as_of", "", func(r *Row) *time.Time { return &r.Values.UsageAsOf }),
	newField("realname", "实名 实名状态 是否实名", parseYesNo,
		func(r *Row) (bool, bool) { return r.Values.Realname, r.Values.Has.Has(card.CheckRealname) },
		func(r *Row, verified bool) { r.Values.SetRealname(verified) }),
	ofPackage(textField("package_name", "", 1024, func(r *Row) *string { return &r.Values.Package.Name })),
	ofPackage(bytesField("package_total_bytes", "package_total", func(r *Row) *card.Bytes { return &r.Values.Package.Total })),
	ofPackage(bytesField("package_remaining_bytes", "package_remaining", func(r *Row) *card.Bytes { return &r.Values.Package.Remaining })),
	ofPackage(timeField("package_expires_at", "", func(r *Row) *time.Time { return &r.Values.Package.ExpiresAt })),

	checkedAtField(card.CheckStatus, "status_checked_at status_read_at 状态检查时间"),
	checkedAtField(card.CheckUsage, "usage_checked_at usage_read_at 流量检查时间"),
	checkedAtField(card.CheckRealname, "realname_read_at 实名检查时间"),
	checkedAtField(card.CheckPackage, "package_read_at 套餐检查时间"),
	checkedAtField(card.CheckProtect, ""),
}

// knownHeaders finds a field by the headerKey of its name or an alias.
var knownHeaders = func() map[string]*field {
	known := map[string]*field{}
	for _, f := range fields {
		for header := range strings.FieldsSeq(f.name + " " + f.aliases) {
			known[headerKey(header)] = f
		}
	}
	return known
}()

func fieldNames() []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.name
	}
	return names
}
