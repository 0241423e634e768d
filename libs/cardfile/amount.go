package cardfile

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

const unitPattern = `(bytes|字节|[kmgt]i?b|[bkmg])`

// Carriers count 1,024 bytes to the KB.
var units = map[string]int64{
	"b": 1, "bytes": 1, "字节": 1,
	"k": 1 << 10, "kb": 1 << 10, "kib": 1 << 10,
	"m": 1 << 20, "mb": 1 << 20, "mib": 1 << 20,
	"g": 1 << 30, "gb": 1 << 30, "gib": 1 << 30,
	"tb": 1 << 40, "tib": 1 << 40,
}

var (
	amountShape = regexp.MustCompile(`^(\d[\d., ]{0,40}?) ?` + unitPattern + `?$`)
	eitherWay   = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
	withPoint   = regexp.MustCompile(`^(\d+|[1-9]\d{0,2}([, ]\d{3})+)(\.\d+)?$`)
	withComma   = regexp.MustCompile(`^(\d+|[1-9]\d{0,2}([. ]\d{3})+)(,\d+)?$`)
)

// parseAmount reads an amount of data, in the cell's unit or else the header's.
func parseAmount(cell string, n notation) (int64, error) {
	if n.unit == 1 && allDigits(cell) {
		if bytes, err := strconv.ParseInt(cell, 10, 64); err == nil {
			return bytes, nil
		}
	}
	match := amountShape.FindStringSubmatch(strings.ToLower(withoutExponent(cell)))
	if match == nil {
		return 0, explainRounding(cell, fmt.Errorf("%.40q is not an amount such as 1024 or 1.5 GB", cell))
	}
	unit := n.unit
	if match[2] != "" {
		unit = units[match[2]]
	}
	// Where the comma is a decimal mark, files are delimited by something else.
	pointIsDecimal := unit > 1 && (n.workbook() || n.delimiter == ',')
	amount, err := parseDecimal(match[1], pointIsDecimal)
	switch {
	case err != nil:
		return 0, err
	case unit == 0 && amount.Sign() != 0:
		return 0, fmt.Errorf("%.40q has no unit: add one to it, or to the header as in \"usage (MB)\"", cell)
	case unit == 1 && !amount.IsInt():
		return 0, fmt.Errorf("%.40q is not a whole number of bytes", cell)
	}
	bytes, err := strconv.ParseInt(amount.Mul(amount, big.NewRat(unit, 1)).FloatString(0), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%.40q is too large", cell)
	}
	return bytes, nil
}

func parseDecimal(number string, pointIsDecimal bool) (*big.Rat, error) {
	var plain string
	switch {
	case eitherWay.MatchString(number) && (!pointIsDecimal || strings.Contains(number, ",")):
		return nil, fmt.Errorf("%q could have a decimal mark or a thousands separator: write it without the separator, or with a fourth decimal", number)
	case withPoint.MatchString(number):
		plain = strings.NewReplacer(",", "", " ", "").Replace(number)
	case withComma.MatchString(number):
		plain = strings.NewReplacer(".", "", " ", "", ",", ".").Replace(number)
	}
	amount, ok := new(big.Rat).SetString(plain)
	if !ok {
		return nil, fmt.Errorf("%q is not a number", number)
	}
	return amount, nil
}
