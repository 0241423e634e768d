package card

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func drawTime(t *rapid.T) time.Time {
	if rapid.Bool().Draw(t, "zero") {
		return time.Time{}
	}
	return time.UnixMicro(rapid.Int64Range(1, 4e15).Draw(t, "time"))
}

func drawCard(t *rapid.T) *Card {
	flag := func() bool { return rapid.Bool().Draw(t, "flag") }
	count := func() int64 { return rapid.Int64Min(0).Draw(t, "count") }
	text := func() string { return rapid.String().Draw(t, "text") }
	c := &Card{ICCID: "89860400000000000011", RefusedAt: drawTime(t), BytesPerHour: count()}
	c.Profile = Profile{count(), count(), rapid.StringMatching(`\+?[0-9]{0,20}`).Draw(t, "msisdn"), text(), count(), flag(), flag()}
	c.Values.SetStatus(Status(rapid.IntRange(0, 5).Draw(t, "status")))
	if flag() {
		c.Values.SetUsage(count())
		c.Values.UsageAsOf = drawTime(t)
		c.Values.SetRealname(flag())
		c.Values.SetPackage(Package{text(), Bytes{count(), flag()}, Bytes{-count(), flag()}, drawTime(t)})
	}
	for check := range NumChecks {
		c.Attempts[check] = Attempt{StartedAt: drawTime(t), ReadAt: drawTime(t)}
		if flag() {
			c.Attempts[check].Failure = Failure{rapid.IntMin(1).Draw(t, "failures"), drawTime(t), text(), flag()}
			c.Wants[check] = Want{drawTime(t), drawTime(t), flag(), time.UnixMicro(1)}
			c.Origin = text()
		}
	}
	if flag() {
		c.Command = Command{text(), Stop, flag(), drawTime(t), drawTime(t), Sent, 2, Refused, text(), flag(), flag(), 3, drawTime(t)}
		c.Control = Control{drawTime(t), [3]time.Time{Stop: drawTime(t), Resume: drawTime(t)}, Resume, drawTime(t), flag()}
	}
	for lane, band := range []Band{CommandBand, PriorityBand, NormalBand(time.Hour, flag())} {
		if flag() {
			c.Places[lane] = Place{band, time.UnixMilli(rapid.Int64Range(1, 4e12).Draw(t, "due")), lane < 2 && flag()}
		}
	}
	return c
}

func TestPackingKeepsEveryField(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawCard(t)
		packed := string(c.Pack([]byte("earlier"))[len("earlier"):])
		unpacked, err := Unpack(c.ICCID, packed)
		require.NoError(t, err)
		require.Equal(t, c, unpacked)

		_, err = Unpack(c.ICCID, packed[:rapid.IntRange(0, len(packed)-1).Draw(t, "cut")])
		require.Error(t, err, "a card that is cut short is not taken for a whole one")
	})
}

func TestValuesEndTheSameInAnyOrderOfArrival(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var readings []*Card
		for _, second := range rapid.SliceOfNDistinct(rapid.Int64Range(1, 1000), 1, 8, rapid.ID).Draw(t, "times") {
			reading, at := &Card{}, time.Unix(second, 0)
			reading.Attempts[CheckUsage] = Attempt{StartedAt: at, Failure: Failure{Count: 1}}
			if rapid.Bool().Draw(t, "succeeded") {
				reading.Attempts[CheckUsage] = Attempt{StartedAt: at, ReadAt: at}
				reading.Values.SetUsage(second)
			}
			readings = append(readings, reading)
		}
		var inOrder, shuffled Card
		latest := int64(0)
		for _, reading := range readings {
			inOrder.Absorb(reading)
			latest = max(latest, reading.Values.UsedBytes)
		}
		for _, reading := range rapid.Permutation(append(readings, readings...)).Draw(t, "order") {
			shuffled.Absorb(reading)
		}
		require.Equal(t, inOrder, shuffled)
		require.Equal(t, latest, shuffled.Values.UsedBytes)
		require.Equal(t, latest > 0, shuffled.Values.Has.Has(CheckUsage), "a failed read is not zero")
	})
}

func TestADayOldFigureDoesNotReplaceALiveOne(t *testing.T) {
	reading := func(bytes int64, readAt, asOf time.Time) *Card {
		c := &Card{}
		c.Values.SetUsage(bytes)
		c.Values.UsageAsOf, c.Attempts[CheckUsage] = asOf, Attempt{StartedAt: readAt, ReadAt: readAt}
		return c
	}
	noon := time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
	c := reading(500, noon, time.Time{})
	c.Absorb(reading(400, noon.Add(time.Hour), noon.Add(-12*time.Hour)))
	assert.EqualValues(t, 500, c.Values.UsedBytes)
	assert.Equal(t, noon.Add(time.Hour), c.Attempts[CheckUsage].StartedAt)
}

func TestICCIDsHaveOneSpelling(t *testing.T) {
	for text, want := range map[string]string{
		"898604a1000000000013": "898604A1000000000013",
		"8986110000000000015f": "8986110000000000015",
		"898602B000000000001F": "898602B000000000001F",
		"8986011234567890123S": "8986011234567890123S",
		"8.98604E+19":          "",
		"1440000000001":        "",
		"8986040000000000001ſ": "",
		"89860400000000000 11": "",
	} {
		got, err := ParseICCID(text)
		assert.Equal(t, want, got)
		assert.Equal(t, want == "", err != nil, text)
	}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`\+?[0-9A-G]{0,22}`).Draw(t, "text")
		require.Equal(t, text, Unsqueeze(Squeeze(text)))
	})
}

func TestABandIsWithinATenthOfItsInterval(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		interval := time.Duration(rapid.IntRange(1, 366*86400).Draw(t, "seconds")) * time.Second
		first := rapid.Bool().Draw(t, "first")
		band := NormalBand(interval, first)
		require.InEpsilon(t, interval, band.Interval(), 0.1)
		require.Equal(t, NormalLane, band.Lane())
		require.Equal(t, first, band.FirstSweep())
	})
}

func TestACarriersWordsAreMadeSafeToStore(t *testing.T) {
	assert.Equal(t, "a b c", CleanText("a\x00b\xff\nc"))
	assert.Len(t, CleanText(string(make([]byte, 1<<20))), maxCarrierText)
}
