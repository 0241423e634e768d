package card

import (
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

// Proto is the check's name in the API.
func (c Check) Proto() pb.CheckType { return pb.CheckType(c + 1) }

// CheckFromProto is the inverse of Check.Proto.
func CheckFromProto(c pb.CheckType) Check { return Check(c - 1) }

// Proto lists the set for the API.
func (s Checks) Proto() []pb.CheckType {
	var list []pb.CheckType
	for c := range s.All() {
		list = append(list, c.Proto())
	}
	return list
}

// ChecksFromProto is the inverse of Checks.Proto.
func ChecksFromProto(list []pb.CheckType) Checks {
	var set Checks
	for _, c := range list {
		set.Add(CheckFromProto(c))
	}
	return set
}

// Proto is the lane's name in the API.
func (l Lane) Proto() pb.Lane { return pb.Lane(l + 1) }

// Pointer is nil for an unknown amount.
func (b Bytes) Pointer() *int64 {
	if !b.Known {
		return nil
	}
	return &b.N
}

// Timestamp is nil for the zero time.
func Timestamp(t time.Time) *timestamppb.Timestamp {
	if t.IsZero() {
		return nil
	}
	return timestamppb.New(t)
}

// TimeFromProto is the inverse of Timestamp, to the microsecond that the stores keep.
func TimeFromProto(t *timestamppb.Timestamp) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.AsTime().Truncate(time.Microsecond)
}

// Proto gives the known values of some checks. cycleStart goes with the usage.
func (v *Values) Proto(only Checks, cycleStart time.Time) *pb.CardValues {
	out, has := &pb.CardValues{}, v.Has&only
	if has.Has(CheckStatus) {
		out.Status = new(pb.CardStatus(v.Status))
	}
	if has.Has(CheckUsage) {
		out.UsedBytes, out.CycleStart = new(v.UsedBytes), Timestamp(cycleStart)
	}
	if has.Has(CheckRealname) {
		out.Realname = new(v.Realname)
	}
	if p := v.Package; has.Has(CheckPackage) {
		out.Package = &pb.Package{
			Name: p.Name, TotalBytes: p.Total.Pointer(), RemainingBytes: p.Remaining.Pointer(), ExpiresAt: Timestamp(p.ExpiresAt),
		}
	}
	return out
}

const maxCarrierText = 300

// CleanText makes a carrier's words short, and fit for protobuf and PostgreSQL.
func CleanText(text string) string {
	text = strings.ToValidUTF8(text[:min(len(text), maxCarrierText)], "")
	return strings.Map(func(r rune) rune { return max(r, ' ') }, text)
}
