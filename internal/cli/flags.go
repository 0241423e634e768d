package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// help names fields of a request, each with the help of its flag.
type help map[string]string

// bind gives a command a flag for each field. Only a flag that is given sets
// its field, so an update leaves the others alone.
func (a *app) bind(cmd *cobra.Command, request proto.Message, fields help) {
	for name, usage := range fields {
		field := fieldOf(request, name)
		if field.Enum() != nil {
			usage += ": " + strings.Join(enumWords(field.Enum()), ", ")
		}
		flag := cmd.Flags().VarPF(fieldFlag{request.ProtoReflect(), field}, flagName(field), "", usage)
		if field.Kind() == protoreflect.BoolKind {
			flag.NoOptDefVal = "true"
		}
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, a.completer(field)) // The flag is new.
	}
}

// fieldFlag is a field of a request, as a flag or an argument.
type fieldFlag struct {
	request protoreflect.Message
	field   protoreflect.FieldDescriptor
}

// String is the default that help shows. Defaults are control's to give.
func (fieldFlag) String() string { return "" }

func (f fieldFlag) Type() string {
	switch kind := f.field.Kind(); {
	case f.field.IsMap():
		return "key=value"
	case f.field.IsList():
		return "list"
	case inSeconds(f.field):
		return "duration"
	case inBytes(f.field):
		return "size"
	case isTime(f.field):
		return "time"
	case kind == protoreflect.EnumKind:
		return "name"
	case kind == protoreflect.StringKind, kind == protoreflect.BoolKind:
		return kind.String()
	default:
		return "number"
	}
}

func (f fieldFlag) Set(text string) error {
	switch {
	case f.field.IsMap():
		key, value, ok := strings.Cut(text, "=")
		if !ok {
			return errors.New("want key=value")
		}
		f.request.Mutable(f.field).Map().Set(protoreflect.ValueOfString(key).MapKey(), protoreflect.ValueOfString(value))
	case f.field.IsList():
		for item := range strings.SplitSeq(text, ",") {
			value, err := parseValue(f.field, strings.TrimSpace(item))
			if err != nil {
				return err
			}
			f.request.Mutable(f.field).List().Append(value)
		}
	default:
		value, err := parseValue(f.field, text)
		if err != nil {
			return err
		}
		f.request.Set(f.field, value)
	}
	return nil
}

func parseValue(field protoreflect.FieldDescriptor, text string) (protoreflect.Value, error) {
	switch kind := field.Kind(); {
	case kind == protoreflect.StringKind:
		if strings.ToValidUTF8(text, "") != text {
			return protoreflect.Value{}, errors.New("want UTF-8")
		}
		return protoreflect.ValueOfString(text), nil
	case kind == protoreflect.BoolKind:
		value, err := strconv.ParseBool(text)
		return protoreflect.ValueOfBool(value), want(err, "true or false")
	case kind == protoreflect.EnumKind:
		return parseEnum(field.Enum(), text)
	case isTime(field):
		at, err := parseTime(text)
		return protoreflect.ValueOfMessage(timestamppb.New(at).ProtoReflect()), err
	case inBytes(field):
		size, err := units.RAMInBytes(text)
		return protoreflect.ValueOfInt64(size), want(err, "bytes, or a size such as 500MB")
	case inSeconds(field):
		d, err := time.ParseDuration(text)
		if err != nil {
			d, err = time.ParseDuration(text + "s")
		}
		if err != nil || d%time.Second != 0 || d.Seconds() > math.MaxInt32 {
			return protoreflect.Value{}, errors.New("want whole seconds, or a duration such as 10m or 6h")
		}
		return parseNumber(kind, strconv.FormatInt(int64(d.Seconds()), 10))
	default:
		return parseNumber(kind, text)
	}
}

func parseNumber(kind protoreflect.Kind, text string) (protoreflect.Value, error) {
	switch kind {
	case protoreflect.Int32Kind:
		number, err := strconv.ParseInt(text, 10, 32)
		return protoreflect.ValueOfInt32(int32(number)), want(err, "a whole number of up to nine digits")
	case protoreflect.Int64Kind:
		number, err := strconv.ParseInt(text, 10, 64)
		return protoreflect.ValueOfInt64(number), want(err, "a whole number")
	default:
		number, err := strconv.ParseFloat(text, 64)
		return protoreflect.ValueOfFloat64(number), want(err, "a number")
	}
}

// parseEnum takes a value's short word or its name in the API. "any" is the unspecified value.
func parseEnum(enum protoreflect.EnumDescriptor, text string) (protoreflect.Value, error) {
	if text == "any" {
		return protoreflect.ValueOfEnum(0), nil
	}
	text = strings.ReplaceAll(text, "-", "_")
	for i := range enum.Values().Len() {
		value := enum.Values().Get(i)
		if strings.EqualFold(text, enumWord(enum, value.Number())) || text == string(value.Name()) {
			return protoreflect.ValueOfEnum(value.Number()), nil
		}
	}
	return protoreflect.Value{}, fmt.Errorf("want one of %s", strings.Join(enumWords(enum), ", "))
}

func parseTime(text string) (time.Time, error) {
	if d, err := time.ParseDuration(text); err == nil {
		return time.Now().Add(d), nil
	}
	at, err := time.Parse(time.RFC3339, text)
	return at, want(err, "a time such as 2027-01-31T08:00:00+08:00, or a duration from now such as 2h")
}

// want replaces a parser's error with what would have been right.
func want(err error, what string) error {
	if err != nil {
		return errors.New("want " + what)
	}
	return nil
}
