package webhooks

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"google.golang.org/protobuf/encoding/protojson"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/netguard"
)

const (
	attemptTimeout = 15 * time.Second
	maxReplyBytes  = 64 << 10
)

var eventJSON = protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}

// A bare transport follows no redirect, and puts no URL in its errors.
func newTransport() *http.Transport {
	return &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            (&net.Dialer{Timeout: attemptTimeout, Control: netguard.Control}).DialContext,
		TLSHandshakeTimeout:    attemptTimeout,
		MaxIdleConnsPerHost:    maxWebhooks,
		IdleConnTimeout:        30 * time.Second,
		MaxResponseHeaderBytes: maxReplyBytes,
		DisableCompression:     true,
	}
}

type endpoint struct {
	transport http.RoundTripper
	url       string
	signer    *standardwebhooks.Webhook
}

// post makes one attempt. Its error is fit to show.
func (e endpoint) post(ctx context.Context, event *pb.Event) error {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	request, err := e.sign(ctx, event)
	if err != nil {
		return err
	}
	response, err := e.transport.RoundTrip(request)
	if err != nil {
		return describeFailure(ctx, err)
	}
	defer response.Body.Close()
	// Reading a short reply frees its connection for the next event. One that drags on is not worth it.
	defer time.AfterFunc(100*time.Millisecond, cancel).Stop()
	_, _ = io.CopyN(io.Discard, response.Body, maxReplyBytes)
	switch code := response.StatusCode; code / 100 {
	case 2:
		return nil
	case 3:
		return fmt.Errorf("the endpoint answered HTTP %d, and redirects are not followed", code)
	default:
		return fmt.Errorf("the endpoint answered HTTP %d", code)
	}
}

func (e endpoint) sign(ctx context.Context, event *pb.Event) (*http.Request, error) {
	body, err := eventJSON.Marshal(event)
	if err != nil {
		return nil, err
	}
	id, now := strconv.FormatInt(event.GetId(), 10), time.Now()
	signature, err := e.signer.Sign(id, now, body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the URL is not valid") // The cause would quote it.
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "simpoll")
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return request, nil
}

// describeFailure passes on only what cannot quote the endpoint's reply, which may echo the URL's query.
func describeFailure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("the endpoint did not answer within %v", attemptTimeout)
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return errors.New(card.CleanText(network.Error()))
	}
	if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New(card.CleanText(certificate.Error()))
	}
	return errors.New("the endpoint hung up, or does not speak the URL's protocol")
}
