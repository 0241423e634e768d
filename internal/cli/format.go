package cli

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

// absent fills a cell that has no value.
const absent = "-"

// fieldText is a field's value for people. It is empty if the field has none.
func fieldText(message proto.Message, name string) string {
	m, field := message.ProtoReflect(), fieldOf(message, name)
	switch {
	case field.IsMap(), field.HasPresence() && !m.Has(field):
		return ""
	case field.IsList():
		var items []string
		for i := range m.Get(field).List().Len() {
			items = append(items, valueText(field, m.Get(field).List().Get(i)))
		}
		return strings.Join(items, ",")
	default:
		return valueText(field, m.Get(field))
	}
}

func valueText(field protoreflect.FieldDescriptor, value protoreflect.Value) string {
	switch v := value.Interface().(type) {
	case bool:
		if v {
			return "yes"
		}
		return "no"
	case int32:
		return numberText(field, float64(v))
	case int64:
		return numberText(field, float64(v))
	case float64:
		return numberText(field, v)
	case protoreflect.EnumNumber:
		if v == 0 {
			return ""
		}
		return enumWord(field.Enum(), v)
	case protoreflect.Message:
		return messageText(v.Interface())
	default:
		return value.String()
	}
}

func numberText(field protoreflect.FieldDescriptor, number float64) string {
	switch {
	case inBytes(field):
		return units.BytesSize(number)
	case !inSeconds(field):
		return decimal(number)
	case number == 0:
		return ""
	default:
		return span(seconds(number))
	}
}

func messageText(message proto.Message) string {
	switch m := message.(type) {
	case *timestamppb.Timestamp:
		return when(m.AsTime())
	case *pb.Package:
		return packageText(m)
	default:
		return summary(m)
	}
}

// packageText is like "Demo 1G (5MiB left of 1GiB, expires in 3h)", less what the carrier does not give.
func packageText(p *pb.Package) string {
	amounts := fieldText(p, "total_bytes")
	if p.RemainingBytes != nil {
		amounts = joinTexts([]string{fieldText(p, "remaining_bytes") + " left", amounts}, " of ")
	}
	if p.GetExpiresAt() != nil {
		amounts = joinTexts([]string{amounts, "expires " + fieldText(p, "expires_at")}, ", ")
	}
	if amounts != "" {
		amounts = "(" + amounts + ")"
	}
	return joinTexts([]string{p.GetName(), amounts}, " ")
}

func valuesText(values *pb.CardValues) string {
	var parts []string
	for _, name := range []string{"status", "used_bytes", "realname", "package"} {
		if text := fieldText(values, name); text != "" {
			parts = append(parts, label(fieldOf(values, name))+" "+text)
		}
	}
	return strings.Join(parts, ", ")
}

// joinTexts leaves out the empty ones.
func joinTexts(texts []string, separator string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), separator)
}

func change(before, after string) string { return before + " -> " + after }

// summary is a message's values on one line.
func summary(message proto.Message) string {
	var parts []string
	for field := range fieldsOf(message) {
		if message.ProtoReflect().Has(field) {
			parts = append(parts, label(field)+" "+fieldText(message, string(field.Name())))
		}
	}
	return strings.Join(parts, ", ")
}

// decimal keeps one decimal, or three of a number below 1.
func decimal(number float64) string {
	scale := 10.0
	if number < 1 {
		scale = 1000
	}
	return strconv.FormatFloat(math.Round(number*scale)/scale, 'f', -1, 64)
}

func seconds(count float64) time.Duration { return time.Duration(count * float64(time.Second)) }

var zeroless = strings.NewReplacer("h0m0s", "h", "m0s", "m")

// span is a duration to the second, as a flag takes it.
func span(d time.Duration) string { return zeroless.Replace(d.Round(time.Second).String()) }

// when gives a near time by its distance from now, and any other by its date.
func when(at time.Time) string {
	ahead := time.Until(at)
	distance := ahead.Abs()
	if distance >= time.Hour {
		distance = distance.Round(time.Minute)
	}
	switch {
	case distance > 24*time.Hour:
		return at.Local().Format("2006-01-02 15:04 MST")
	case distance < time.Second:
		return "now"
	case ahead > 0:
		return "in " + span(distance)
	default:
		return span(distance) + " ago"
	}
}

// count is a number with its noun: "1 card", "2 cards".
func count[N int | int32 | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
