package catalog

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/carrier"
)

type utcOnly struct{}

func (utcOnly) Spec() carrier.Spec { return carrier.Spec{Name: "utc"} }

func (utcOnly) Open(account carrier.Account, _ carrier.Env) (carrier.Client, error) {
	if account.CycleStart(time.Now()).UTC().Hour() != 0 {
		return nil, errors.New("its days are UTC's")
	}
	return struct{ carrier.Client }{}, nil
}

// A draft is only text. Nothing is dialled.
func TestADraftIsCheckedByTheGuardAndItsConnector(t *testing.T) {
	draft := func(url, zone string) error {
		_, err := New(nil, nil, []carrier.Connector{utcOnly{}}).Draft(nil, &pb.CarrierAccount{Id: "a", Connector: new("utc"), Qps: new(1.0), BaseUrl: &url, TimeZone: &zone})
		return err
	}
	assert.NoError(t, draft("http://127.0.0.1", "UTC"))
	assert.ErrorContains(t, draft("http://127.0.0.1", "Asia/Shanghai"), "its days are UTC's")
	assert.ErrorContains(t, draft("http://169.254.7.7", "UTC"), "base_url: link-local")
}
