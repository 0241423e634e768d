// Package card is simpoll's vocabulary: a SIM card, its checks, what is known
// of it and what is wanted of it.
package card

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// Check is one kind of question about a card.
type Check uint8

// The checks, in their default order.
const (
	CheckStatus Check = iota
	CheckUsage
	CheckRealname
	CheckPackage
	CheckProtect

	// NumChecks sizes arrays that are indexed by Check.
	NumChecks = 5
)

var checkNames = []string{"card_status", "carddata", "realname", "package", "protect"}

func (c Check) String() string { return checkNames[c] }

// ParseCheck is the inverse of Check.String.
func ParseCheck(name string) (Check, error) {
	i := slices.Index(checkNames, name)
	if i < 0 {
		return 0, fmt.Errorf("unknown check %q: use %s", name, strings.Join(checkNames, ", "))
	}
	return Check(i), nil
}

// Reads is the value that the check asks the carrier for.
func (c Check) Reads() Check {
	if c == CheckProtect {
		return CheckStatus
	}
	return c
}

// Checks is a set of checks.
type Checks uint8

// AllChecks holds every check.
const AllChecks Checks = 1<<NumChecks - 1

// ChecksOf makes a set.
func ChecksOf(checks ...Check) Checks {
	var set Checks
	for _, c := range checks {
		set.Add(c)
	}
	return set
}

// Has reports whether c is in the set.
func (s Checks) Has(c Check) bool { return s&(1<<c) != 0 }

// Add puts c in the set.
func (s *Checks) Add(c Check) { *s |= 1 << c }

// Remove takes c out of the set.
func (s *Checks) Remove(c Check) { *s &^= 1 << c }

// All yields the members in their default order.
func (s Checks) All() iter.Seq[Check] {
	return func(yield func(Check) bool) {
		for c := range Check(NumChecks) {
			if s.Has(c) && !yield(c) {
				return
			}
		}
	}
}
