package runner

import (
	"fmt"
	"net/http"
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/policy"
	"github.com/simpoll/simpoll/libs/tokenstore"
)

// A client is the connector's, for one version of the account's credentials.
type client struct {
	carrier.Client
	version int64
}

func (r *Runner) currentClient() (*client, error) {
	access := r.account.Access()
	if c := r.client.Load(); c != nil && c.version == access.GetCredentialsVersion() {
		return c, nil
	}
	r.opening.Lock()
	defer r.opening.Unlock()
	if c := r.client.Load(); c != nil && c.version == access.GetCredentialsVersion() {
		return c, nil
	}
	opened, err := r.open(access, access.GetId(), r.queue.Rules)
	if err != nil {
		return nil, err
	}
	c := &client{opened, access.GetCredentialsVersion()}
	r.client.Store(c)
	return c, nil
}

func (r *Runner) open(access *pb.AccountAccess, tokenOwner string, rules func() *policy.Rules) (carrier.Client, error) {
	connector, ok := r.connectors[access.GetConnector()]
	if !ok {
		return nil, fmt.Errorf("this executor has no connector %q", access.GetConnector())
	}
	tokens, err := tokenstore.New(r.service.Redis, tokenOwner, access.GetCredentials())
	if err != nil {
		return nil, err
	}
	return connector.Open(carrier.Account{
		ID: access.GetId(), BaseURL: access.GetBaseUrl(), Credentials: access.GetCredentials(),
		CycleStart: func(t time.Time) time.Time { return rules().CycleStart(t) },
	}, carrier.Env{
		HTTP: &http.Client{
			Transport:     pacedTransport{r.transport},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		Call: underPermit, Tokens: tokens,
	})
}
