package peer

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// connections bounds a client with thousands of workers. More only cost memory.
const connections = 256

// gateway calls the simulated carrier.
type gateway struct {
	client             *http.Client
	url, authorization string
}

func newGateway(order Order) *gateway {
	transport := &http.Transport{MaxIdleConnsPerHost: connections, MaxConnsPerHost: connections}
	return &gateway{&http.Client{Transport: transport}, order.CarrierURL + "/v1/query", "Bearer " + order.APIKey}
}

func (g *gateway) usage(ctx context.Context, iccid string) (int64, error) {
	query := fmt.Appendf(nil, `{"check":"carddata","iccids":[%q]}`, iccid)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.url, bytes.NewReader(query))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Authorization", g.authorization)
	request.Header.Set("Content-Type", "application/json")
	response, err := g.client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err
	}
	var reply struct {
		Results []struct {
			UsedBytes *int64 `json:"used_bytes"`
		}
	}
	if json.Unmarshal(body, &reply) != nil || len(reply.Results) != 1 || reply.Results[0].UsedBytes == nil {
		return 0, fmt.Errorf("the carrier answered %s", body)
	}
	return *reply.Results[0].UsedBytes, nil
}
