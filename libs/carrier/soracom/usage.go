package soracom

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/carrier/wire"
)

type period struct {
	BySpeedClass map[string]struct {
		Up   wire.Text `json:"uploadByteSizeTotal"`
		Down wire.Text `json:"downloadByteSizeTotal"`
	} `json:"dataTrafficStatsMap"`
}

func (c *client) readUsage(ctx context.Context, _ carrier.Card, r *wire.Reading) error {
	periods, err := c.stats(ctx, r.ICCID)
	if notFound(err) || (err == nil && len(periods) == 0) {
		periods, err = c.explainNoStats(ctx, r, err)
	}
	if err != nil {
		return err
	}
	var used int64
	for _, p := range periods {
		if p.BySpeedClass == nil {
			return wire.Unusable("dataTrafficStatsMap: missing")
		}
		for _, traffic := range p.BySpeedClass {
			up, upErr := wire.Byte.Bytes(traffic.Up)
			down, downErr := wire.Byte.Bytes(traffic.Down)
			if err := cmp.Or(upErr, downErr); err != nil {
				return wire.Unusable("dataTrafficStatsMap: %v", err)
			}
			used += up + down
		}
	}
	r.Values.SetUsage(used)
	return nil
}

// explainNoStats tells an idle SIM, whose usage is zero, from one that is
// unknown, terminated or kept under another ID.
func (c *client) explainNoStats(ctx context.Context, r *wire.Reading, statsErr error) ([]period, error) {
	found, err := c.get(ctx, r.ICCID)
	if err != nil {
		return nil, err
	}
	found.readInto(r)
	switch {
	case found.ID == "":
		return nil, wire.Unusable("simId: missing")
	case found.Status == "terminated":
		return nil, wire.Unusable("a terminated SIM has no usage")
	case found.ID != r.ICCID:
		return c.stats(ctx, found.ID)
	default:
		return nil, statsErr
	}
}

func (c *client) stats(ctx context.Context, simID string) ([]period, error) {
	now := time.Now()
	start := c.account.CycleStart(now)
	query := url.Values{
		"from":   {strconv.FormatInt(start.Unix(), 10)},
		"to":     {strconv.FormatInt(now.Unix(), 10)},
		"period": {longestPeriod(start.UTC())},
	}
	var periods []period
	err := c.call(ctx, wire.Request{Method: http.MethodGet, Path: "/stats/air/sims/" + url.PathEscape(simID), Query: query}, &periods)
	if err == nil && periods == nil {
		err = wire.Unusable("the reply has no statistics")
	}
	return periods, err
}

// longestPeriod picks one that begins with the cycle, since Soracom widens the
// range to whole periods of UTC.
func longestPeriod(start time.Time) string {
	switch {
	case !start.Equal(start.Truncate(24 * time.Hour)):
		return "minutes"
	case start.Day() != 1:
		return "day"
	default:
		return "month"
	}
}
