package rig

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"
)

// RPCs are all of simpoll's, by short name.
func RPCs() map[string]protoreflect.MethodDescriptor {
	all := map[string]protoreflect.MethodDescriptor{}
	protoregistry.GlobalFiles.RangeFilesByPackage("simpoll.v1", func(file protoreflect.FileDescriptor) bool {
		for s := range file.Services().Len() {
			methods := file.Services().Get(s).Methods()
			for m := range methods.Len() {
				all[string(methods.Get(m).Name())] = methods.Get(m)
			}
		}
		return true
	})
	return all
}

// Call makes any RPC from requests in JSON, and gives its replies in JSON. Of a watch it takes only the first.
func (c *Client) Call(name string, requests ...string) (replies string, err error) {
	c.T.Helper()
	ctx, cancel := context.WithTimeout(c.T.Context(), Patience)
	defer cancel()
	method := RPCs()[name]
	require.NotNil(c.T, method, name)
	stream, err := c.Conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, "/"+string(method.Parent().FullName())+"/"+name)
	if err != nil {
		return "", err
	}
	for _, text := range requests {
		request := dynamicpb.NewMessage(method.Input())
		require.NoError(c.T, protojson.Unmarshal([]byte(text), request), name)
		_ = stream.SendMsg(request) // The receive says why it failed.
	}
	_ = stream.CloseSend()
	for replies == "" || !strings.HasPrefix(name, "Watch") {
		reply := dynamicpb.NewMessage(method.Output())
		if err := stream.RecvMsg(reply); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return replies, err
		}
		if method.Output().Name() == "FilePiece" {
			replies += string(reply.Get(method.Output().Fields().Get(0)).Bytes())
		} else {
			replies += protojson.MarshalOptions{UseProtoNames: true}.Format(reply)
		}
	}
	return replies, nil
}

// As makes a token with some fields, and gives a Client of the first control that shows it.
func (r *Rig) As(token JSON) *Client {
	r.T.Helper()
	return NewClient(r.T, r.Controls[0], r.REST("POST /v1/tokens", token)["secret"].(string))
}
