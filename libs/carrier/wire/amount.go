package wire

import (
	"fmt"
	"math/big"
	"regexp"
)

// Unit is the bytes in a carrier's unit of data.
type Unit int64

// Carriers count in powers of 1024.
const (
	Byte Unit = 1 << (10 * iota)
	KB
	MB
	GB
)

var decimal = regexp.MustCompile(`^\d{1,19}(\.\d{1,40})?([eE][+-]?\d{1,2})?$`)

// Bytes converts a decimal amount to the nearest byte, with no floating point.
func (u Unit) Bytes(amount Text) (int64, error) {
	if decimal.MatchString(string(amount)) {
		exact, _ := new(big.Rat).SetString(string(amount))
		exact.Mul(exact, big.NewRat(int64(u), 1)).Add(exact, big.NewRat(1, 2))
		if n := new(big.Int).Quo(exact.Num(), exact.Denom()); n.IsInt64() {
			return n.Int64(), nil
		}
	}
	return 0, fmt.Errorf("%q is not an amount of data", amount)
}
