package e2e

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/simulator"
	"github.com/simpoll/simpoll/test/rig"
)

const usageChanged = pb.EventType_EVENT_TYPE_USAGE_CHANGED

func TestEventsCarryOldAndNewValues(t *testing.T) {
	r := start(t)
	r.Config(JSON{"card_status_check_interval": 1})
	account := r.Account("a", JSON{"time_zone": "Asia/Shanghai", "cycle_start_day": 27}, Behaviour{AllValues: true})
	iccid := rig.NewICCIDs(1)[0]
	account.UpdateCard(iccid, func(c *simulator.Card) { c.UsedBytes = 500 })
	// Last cycle's figure is the same as this one's, and must still be told apart from it.
	r.REST("POST /v1/iot-cards:batchUpsert", JSON{"cards": []JSON{{
		"iccid": iccid, "account": "a", "used_bytes": 500,
		"last_checks": []JSON{{"check": "CHECK_TYPE_CARDDATA", "at": time.Now().AddDate(0, 0, -32)}},
	}}})
	r.Eventually("first readings", func() bool { return len(r.Events()) == 5 })
	account.UpdateCard(iccid, func(c *simulator.Card) { c.UsedBytes, c.Status, c.Realname = 400, card.StatusSuspended, false })
	r.Eventually("the changes", func() bool { return len(r.Events()) == 9 })

	usage := r.Events(usageChanged)
	require.Len(t, usage, 3)
	imported, turned, corrected := usage[0], usage[1], usage[2]
	assert.True(t, imported.GetFirstRead())
	assert.Nil(t, imported.GetOld())
	assert.True(t, turned.GetNew().GetCycleStart().AsTime().After(turned.GetOld().GetCycleStart().AsTime()))
	assert.Equal(t, "27 00:00", turned.GetNew().GetCycleStart().AsTime().Add(8*time.Hour).Format("02 15:04"))
	assert.False(t, turned.GetCorrection())
	assert.True(t, corrected.GetCorrection(), "a fall within a cycle is no reset")
	assert.Equal(t, corrected.GetOld().GetCycleStart().AsTime(), corrected.GetNew().GetCycleStart().AsTime())

	newest := list(r.REST("GET /v1/events?newest_first=true&types=EVENT_TYPE_STATUS_CHANGED&iccid="+iccid, nil), "events")[0]
	assert.Subset(t, newest, JSON{"iccid": iccid, "account": "a", "old": JSON{"status": "CARD_STATUS_ACTIVE"}, "new": JSON{"status": "CARD_STATUS_SUSPENDED"}})
	account.AwaitCalls(2)
	assert.Len(t, r.Events(), 9, "an unchanged value is no event")

	r.REST("PATCH /v1/iot-cards/"+iccid, JSON{"used_bytes": 1, "last_checks": []JSON{{"check": "CHECK_TYPE_CARDDATA", "at": time.Now().Add(-time.Hour)}}})
	assert.EqualValues(t, 400, r.Card(iccid).GetUsedBytes(), "an older reading replaces no newer one")
}

func TestAResumedReaderSeesEveryChangeOnce(t *testing.T) {
	r := start(t, rig.Options{Controls: 2})
	r.Config(JSON{"carddata_check_interval": 1})
	cards := map[string]*rig.Account{}
	for i := range 4 {
		account := r.Account(fmt.Sprint("a", i), nil, Behaviour{})
		for _, iccid := range account.Add(25) {
			cards[iccid] = account
		}
	}
	clients := []*rig.Client{r.Client, rig.NewClient(t, r.Controls[1], rig.AdminToken)}
	var (
		cursor string
		lastID int64
		latest = map[string]*pb.CardValues{}
		seen   int
	)
	// Each stream is dropped after one page with events, as by a reader that is killed.
	for turn := 0; seen < 4*len(cards); turn++ {
		ctx, kill := context.WithTimeout(t.Context(), rig.Patience)
		stream, err := clients[turn%2].WatchEvents(ctx, &pb.ListEventsRequest{After: cursor, PageSize: 17})
		require.NoError(t, err)
		page := &pb.ListEventsResponse{}
		for len(page.GetEvents()) == 0 {
			page, err = stream.Recv()
			require.NoError(t, err)
		}
		kill()
		for _, event := range page.GetEvents() {
			require.Greater(t, event.GetId(), lastID)
			require.Equal(t, latest[event.GetIccid()].GetUsedBytes(), event.GetOld().GetUsedBytes(), "a card's events chain")
			lastID, latest[event.GetIccid()], seen = event.GetId(), event.GetNew(), seen+1
			cards[event.GetIccid()].UpdateCard(event.GetIccid(), func(c *simulator.Card) { c.UsedBytes++ })
		}
		cursor = page.GetNextAfter()
	}
	assert.Equal(t, lastID, r.Events()[seen-1].GetId(), "none was skipped")
}

func TestACursorPastRetentionIsTold(t *testing.T) {
	r := start(t, rig.Options{KeepDefaultConfig: true})
	before := r.REST("GET /v1/events", nil)["next_after"]
	r.Account("a", nil, Behaviour{}).Add(2)
	r.Eventually("events", func() bool { return len(r.Events()) == 4 })
	current := r.REST("GET /v1/events?after=now", nil)["next_after"]
	assert.Len(t, r.REST(fmt.Sprint("GET /v1/events?after=", before), nil)["events"], 4)

	token := r.REST("GET /v1/events?page_size=3", nil)["next_page_token"]
	assert.Empty(t, r.REST(fmt.Sprint("GET /v1/events?page_size=3&page_token=", token), nil)["next_page_token"])

	r.Set("polling.events.retention_seconds", "1")
	r.Eventually("them to go", func() bool { return len(r.Events()) == 0 })
	r.Refuses(400, fmt.Sprint("GET /v1/events?after=", before), nil, "retention")
	assert.Equal(t, current, r.REST(fmt.Sprint("GET /v1/events?after=", current), nil)["next_after"], "a reader that had kept up has missed nothing")
	r.Refuses(400, "GET /v1/events?after=999999999999999999", nil, "void")
	r.Refuses(400, "GET /v1/events?after=yesterday", nil, "after")
}
