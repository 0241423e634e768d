// Package fleet numbers the synthetic cards that every system polls.
package fleet

import (
	"fmt"
	"strconv"
)

// ICCID is the nth card's: 20 characters with a letter among them, as China
// Mobile's have, issued in runs of 10,000. The order of n is that of the text.
func ICCID(n int) string {
	run := n / 10_000
	return fmt.Sprintf("898604%c%05d%08d", 'A'+run/1000, run%1000*97, 10_000_000+n)
}

// Number is the inverse of ICCID.
func Number(iccid string) int {
	serial, _ := strconv.Atoi(iccid[12:]) // ICCID has written digits there.
	return serial - 10_000_000
}

// MSISDN is the nth card's number, of the 13 digits that IoT cards have in China.
func MSISDN(n int) string { return strconv.Itoa(1_440_000_000_000 + n*7919%1_000_000_000) }

// UsedBytes is the nth card's usage when the benchmark starts: 1 to 500 MiB.
func UsedBytes(n int) int64 { return 1<<20 + int64(n)*2_654_435_761%(499<<20) }
