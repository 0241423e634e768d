package cli

import (
	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

func (a *app) tokensCommand() *cobra.Command {
	show := func(token *pb.Token) { a.details(token) }
	create := call(a, "create NAME", "Make a token, and print its secret", a.access.CreateToken, &pb.Token{},
		help{"role": "what it may do", "accounts": "limit it to these", "expires_at": "when it stops working, such as 720h; never if omitted"},
		func(token *pb.Token) {
			a.say("%s", token.GetSecret())
			a.note("That is the secret of token %d. Keep it now: it is not shown again.", token.GetId())
		})
	return group("tokens", "Say who may use the API",
		list(a, "List tokens", a.access.ListTokens, &pb.ListTokensRequest{}, nil,
			func(r *pb.ListTokensResponse) [][]string {
				return tabulate(r.GetTokens(), "id", "name", "role", "accounts", "expires_at", "revoked_at")
			}),
		call(a, "show ID", "Show a token", a.access.GetToken, &pb.TokenRef{}, nil, show),
		requiring(create, "role"),
		call(a, "revoke ID", "End a token and its streams", a.access.RevokeToken, &pb.TokenRef{}, nil, show),
		call(a, "whoami", "Show the token in use, and what it may call", a.access.GetCaller, &emptypb.Empty{}, nil,
			func(caller *pb.Caller) { a.details(caller) }),
	)
}

func (a *app) auditCommand() *cobra.Command {
	cmd := list(a, "List who changed what, newest first", a.access.ListAuditEntries, &pb.ListAuditEntriesRequest{},
		help{"actor": "only this token's, by name", "method": "only this call, such as StopCard", "target": "only this ICCID, account, key or id"},
		func(r *pb.ListAuditEntriesResponse) [][]string {
			return tabulate(r.GetEntries(), "at", "actor", "method", "target", "reason")
		})
	cmd.Use = "audit"
	return cmd
}
