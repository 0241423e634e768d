package cardfile

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// text is a cell without stray spaces, and without the '…, ="…" or tab that
// kept a spreadsheet from changing it. Spaces inside the first two are meant.
func text(cell string) string {
	cell = strings.TrimLeftFunc(cell, invisible)
	if guarded, ok := strings.CutPrefix(cell, "'"); ok {
		return strings.TrimRight(guarded, "\t")
	}
	cell = strings.TrimRightFunc(cell, invisible)
	if len(cell) >= len(`=""`) && strings.HasPrefix(cell, `="`) && strings.HasSuffix(cell, `"`) {
		return strings.ReplaceAll(cell[2:len(cell)-1], `""`, `"`)
	}
	return cell
}

// value is the text of a cell that holds a code, number or time, where neither
// outer spaces nor the full-width forms of a Chinese keyboard mean anything.
func value(cell string) string {
	cell = strings.TrimFunc(text(cell), invisible)
	if utf8.RuneCountInString(cell) == len(cell) {
		return cell
	}
	return strings.Join(strings.Fields(width.Fold.String(cell)), " ")
}

const formulaSigns = "-=+@＝＋－＠"

// Where the comma is a decimal mark, a spreadsheet splits CSV at semicolons, and a formula could begin after one.
var (
	innerFormula = regexp.MustCompile(`;(['" ]*[` + formulaSigns + `])`)
	innerGuard   = regexp.MustCompile(`;'(['" ]*[` + formulaSigns + `])`)
)

func guardInner(cell string) string {
	if !strings.Contains(cell, ";") {
		return cell
	}
	return innerFormula.ReplaceAllString(cell, ";'$1")
}

func unguardInner(cell string) string {
	if !strings.Contains(cell, ";'") {
		return cell
	}
	return innerGuard.ReplaceAllString(cell, ";$1")
}

func invisible(r rune) bool {
	return unicode.IsSpace(r) || r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r)
}

func empty(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return value(cell) != "" })
}

func allDigits(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}

// placeholder reports whether a value is a portal's way to say that it has none.
func placeholder(s string) bool {
	const longest = len("unknown")
	if len(s) > longest {
		return false
	}
	switch strings.ToLower(s) {
	case "", "-", "--", "—", "/", "n/a", "nan", "null", "unknown", "无", "未知":
		return true
	default:
		return false
	}
}
