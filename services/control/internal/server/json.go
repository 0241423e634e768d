package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

var restJSON = &jsonCodec{runtime.JSONPb{MarshalOptions: protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}}}

// jsonCodec is the gateway's, but passes over no part of a body.
type jsonCodec struct{ runtime.JSONPb }

func (c *jsonCodec) NewDecoder(r io.Reader) runtime.Decoder {
	return runtime.DecoderFunc(func(into any) error {
		var body json.RawMessage
		decoder := json.NewDecoder(r)
		if err := decoder.Decode(&body); err != nil {
			return err
		}
		if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
			return errors.New("the body goes on after its JSON object")
		}
		message := into.(proto.Message)
		if err := protojson.Unmarshal(body, message); err != nil {
			return fmt.Errorf("%s%w", culprit(body, message), err)
		}
		if config, ok := into.(*pb.PollingConfig); ok {
			return unsetNullIntervals(config.ProtoReflect(), body)
		}
		return nil
	})
}

// culprit names the one bad member of a body, which protojson's own error gives by another name or not at all.
func culprit(body []byte, message proto.Message) (prefix string) {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(body, &members) // A body of another shape has none.
	fields := message.ProtoReflect().Descriptor().Fields()
	for i := range fields.Len() {
		name := fields.Get(i).TextName()
		value, given := members[name]
		if given && protojson.Unmarshal(fmt.Appendf(nil, `{%q:%s}`, name, value), message) != nil {
			if prefix != "" {
				return ""
			}
			prefix = name + ": "
		}
	}
	return prefix
}

// To protojson null is absent, so an update would keep the interval that it was asked to unset.
func unsetNullIntervals(config protoreflect.Message, body []byte) error {
	var given map[string]json.RawMessage
	err := json.Unmarshal(body, &given)
	fields := config.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		null := string(given[field.TextName()]) == "null" || string(given[field.JSONName()]) == "null"
		if null && strings.HasSuffix(field.TextName(), "_interval") {
			config.Set(field, field.Default())
		}
	}
	return err
}
