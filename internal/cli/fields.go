package cli

import (
	"fmt"
	"iter"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// The API names a field's unit at its end, so flags and tables can follow from the descriptors.

func inSeconds(field protoreflect.FieldDescriptor) bool {
	return strings.HasSuffix(string(field.Name()), "_seconds") || strings.HasSuffix(string(field.Name()), "_interval")
}

func inBytes(field protoreflect.FieldDescriptor) bool {
	return strings.HasSuffix(string(field.Name()), "_bytes")
}

func isTime(field protoreflect.FieldDescriptor) bool {
	return field.Message() != nil && field.Message().FullName() == "google.protobuf.Timestamp"
}

var unitless = strings.NewReplacer("_seconds", "", "_bytes", "", "_check_interval", " interval", "_", " ")

// label is a field's name in words, without the unit that its values show.
func label(field protoreflect.FieldDescriptor) string { return unitless.Replace(string(field.Name())) }

func flagName(field protoreflect.FieldDescriptor) string {
	return strings.ReplaceAll(label(field), " ", "-")
}

// fieldOf panics if the message has no such field: names come from the code, never from users.
func fieldOf(message proto.Message, name string) protoreflect.FieldDescriptor {
	descriptor := message.ProtoReflect().Descriptor()
	field := descriptor.Fields().ByName(protoreflect.Name(name))
	if field == nil {
		panic(fmt.Sprintf("%s has no field %s", descriptor.Name(), name))
	}
	return field
}

func fieldsOf(message proto.Message) iter.Seq[protoreflect.FieldDescriptor] {
	return func(yield func(protoreflect.FieldDescriptor) bool) {
		fields := message.ProtoReflect().Descriptor().Fields()
		for i := range fields.Len() {
			if !yield(fields.Get(i)) {
				return
			}
		}
	}
}

// enumWord is a value's name without its enum's prefix: "active" for CARD_STATUS_ACTIVE.
func enumWord(enum protoreflect.EnumDescriptor, number protoreflect.EnumNumber) string {
	value := enum.Values().ByNumber(number)
	if value == nil {
		return fmt.Sprint(number)
	}
	prefix := strings.TrimSuffix(string(enum.Values().ByNumber(0).Name()), "UNSPECIFIED")
	return strings.ToLower(strings.TrimPrefix(string(value.Name()), prefix))
}

func word(value protoreflect.Enum) string { return enumWord(value.Descriptor(), value.Number()) }

// enumWords lists an enum's values, but for the unspecified one.
func enumWords(enum protoreflect.EnumDescriptor) []string {
	var words []string
	for i := 1; i < enum.Values().Len(); i++ {
		words = append(words, enumWord(enum, enum.Values().Get(i).Number()))
	}
	return words
}
