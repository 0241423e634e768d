package access

import (
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Refusal is for a request that reaches beyond the scope.
func (s Scope) Refusal() error {
	return status.Errorf(codes.PermissionDenied, "the request must name an account that the token is limited to, and no other: %s", strings.Join(s, ", "))
}

// Admit refuses a request that names another account, or none where it must name one.
func (s Scope) Admit(request proto.Message, mustName bool) error {
	if !s.Limited() {
		return nil
	}
	if named := accountsIn(request); !s.hasAll(named) || mustName && len(named) == 0 {
		return s.Refusal()
	}
	return nil
}

// Leaks reports whether a reply has something of another account, as it would from a handler that forgot to narrow.
func (s Scope) Leaks(reply proto.Message) bool { return s.Limited() && !s.hasAll(accountsIn(reply)) }

func (s Scope) hasAll(accounts []string) bool {
	return !slices.ContainsFunc(accounts, func(account string) bool { return !s.Has(account) })
}

// accountsIn finds, at any depth, each field called account, and the id of each message about a carrier account.
func accountsIn(message proto.Message) (accounts []string) {
	_ = protorange.Range(message.ProtoReflect(), func(path protopath.Values) error { // Only the visitor could fail.
		last := path.Index(-1)
		field := last.Step.FieldDescriptor()
		if field == nil || field.Kind() != protoreflect.StringKind || last.Value.String() == "" {
			return nil
		}
		if field.Name() == "account" || field.Name() == "id" && strings.Contains(string(field.Parent().Name()), "CarrierAccount") {
			accounts = append(accounts, last.Value.String())
		}
		return nil
	})
	return accounts
}
