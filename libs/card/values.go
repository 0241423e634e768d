package card

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Status is a card's place in its life cycle, in words common to all carriers.
type Status uint8

// The statuses. The numbers are those of the API's CardStatus.
const (
	StatusUnknown Status = iota
	StatusTestReady
	StatusInventory
	StatusActive
	StatusSuspended
	StatusTerminated
)

var statusNames = []string{"unknown", "test_ready", "inventory", "active", "suspended", "terminated"}

func (s Status) String() string { return statusNames[s] }

// ParseStatus is the inverse of Status.String for every status but unknown.
func ParseStatus(name string) (Status, error) {
	i := slices.Index(statusNames, name)
	if i <= 0 {
		return 0, fmt.Errorf("unknown status %q: use %s", name, strings.Join(statusNames[1:], ", "))
	}
	return Status(i), nil
}

// Bytes is an amount of data that a carrier may have left unsaid.
type Bytes struct {
	N     int64
	Known bool
}

// KnownBytes is an amount that the carrier gave.
func KnownBytes(n int64) Bytes { return Bytes{N: n, Known: true} }

// Package is a card's data plan. Carriers give different parts of it.
type Package struct {
	Name      string
	Total     Bytes
	Remaining Bytes
	ExpiresAt time.Time
}

// Values is what a carrier has said of a card. A field means something only if
// Has holds its check, so a value that was never read cannot pass for zero.
type Values struct {
	Has       Checks
	Status    Status
	UsedBytes int64
	// UsageAsOf is set when the carrier's figure is older than the call that read it.
	UsageAsOf time.Time
	Realname  bool
	Package   Package
}

// SetStatus records a status. An unknown one records nothing.
func (v *Values) SetStatus(s Status) {
	if s != StatusUnknown {
		v.Status = s
		v.Has.Add(CheckStatus)
	}
}

// SetUsage records the bytes used in the billing cycle.
func (v *Values) SetUsage(bytes int64) {
	v.UsedBytes = bytes
	v.Has.Add(CheckUsage)
}

// SetRealname records whether the card is verified, or needs no verification.
func (v *Values) SetRealname(verified bool) {
	v.Realname = verified
	v.Has.Add(CheckRealname)
}

// SetPackage records the data plan.
func (v *Values) SetPackage(p Package) {
	v.Package = p
	v.Has.Add(CheckPackage)
}

// Same reports whether v and other agree on the value of one check.
func (v *Values) Same(other *Values, c Check) bool {
	if v.Has.Has(c) != other.Has.Has(c) {
		return false
	}
	switch c {
	case CheckStatus:
		return v.Status == other.Status
	case CheckUsage:
		return v.UsedBytes == other.UsedBytes
	case CheckRealname:
		return v.Realname == other.Realname
	case CheckPackage:
		a, b := v.Package, other.Package
		return a.Name == b.Name && a.Total == b.Total && a.Remaining == b.Remaining && a.ExpiresAt.Equal(b.ExpiresAt)
	default:
		return true
	}
}

func (v *Values) copyFrom(other *Values, c Check) {
	switch c {
	case CheckStatus:
		v.SetStatus(other.Status)
	case CheckUsage:
		v.SetUsage(other.UsedBytes)
		v.UsageAsOf = other.UsageAsOf
	case CheckRealname:
		v.SetRealname(other.Realname)
	case CheckPackage:
		v.SetPackage(other.Package)
	case CheckProtect:
	}
}
