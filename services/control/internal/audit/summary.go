package audit

import (
	"net/url"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/simpoll/simpoll/libs/card"
)

const (
	listItems = 20
	textRunes = 1000
	hidden    = "(hidden)"
)

// text is a message's field, if it has one of that name, in a form that can be stored and searched for.
func text(message proto.Message, name protoreflect.Name) string {
	m := message.ProtoReflect()
	field := m.Descriptor().Fields().ByName(name)
	if field == nil || !m.Has(field) {
		return ""
	}
	value := m.Get(field).String()
	if iccid, err := card.ParseICCID(value); name == "iccid" && err == nil {
		return iccid
	}
	return clip(value)
}

func clip(value string) string {
	runes := []rune(strings.ReplaceAll(value, "\x00", ""))
	return string(runes[:min(len(runes), textRunes)])
}

func summarize(request proto.Message) (string, error) {
	summary, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(redacted(request.ProtoReflect()).Interface())
	return string(summary), err
}

// redacted copies a message without its secrets, and with its lists cut short.
func redacted(message protoreflect.Message) protoreflect.Message {
	out := message.New()
	for field, value := range message.Range {
		switch {
		case field.Name() == "credentials":
			for key := range value.Map().Range {
				out.Mutable(field).Map().Set(key, protoreflect.ValueOfString(hidden))
			}
		case field.IsList():
			for i := range min(value.List().Len(), listItems) {
				out.Mutable(field).List().Append(redactedValue(field, value.List().Get(i)))
			}
		case field.IsMap():
			out.Set(field, value)
		default:
			out.Set(field, redactedValue(field, value))
		}
	}
	return out
}

func redactedValue(field protoreflect.FieldDescriptor, value protoreflect.Value) protoreflect.Value {
	switch {
	case field.Message() != nil:
		return protoreflect.ValueOfMessage(redacted(value.Message()))
	case field.Kind() != protoreflect.StringKind:
		return value
	case field.Name() == "secret":
		return protoreflect.ValueOfString(hidden)
	case strings.HasSuffix(string(field.Name()), "url"):
		return protoreflect.ValueOfString(origin(value.String()))
	}
	return protoreflect.ValueOfString(clip(value.String()))
}

// origin drops the parts of a URL in which receivers put their keys.
func origin(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return hidden
	}
	return u.Scheme + "://" + u.Host
}
