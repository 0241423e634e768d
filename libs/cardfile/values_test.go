package cardfile

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/card"
)

func readCell(delimiter, header, cell string, opts Options) result {
	return readString("iccid"+delimiter+header+"\n"+cardA+delimiter+`"`+cell+`"`, opts)
}

func TestAmounts(t *testing.T) {
	for _, tc := range []struct {
		delimiter, header, cell string
		want                    int64
		refusal                 string
	}{
		{",", "used_bytes", "0", 0, ""},
		{",", "used_bytes", "010.0", 10, ""},
		{",", "Used Bytes", "1,234,567", 1234567, ""},
		{";", "used_bytes", "1.234.567", 1234567, ""},
		{";", "used_bytes", "1\u00a0234", 1234, ""},
		{",", "usage", "1.5 GB", 3 << 29, ""},
		{",", "usage_kb", "1.125", 1152, ""},
		{",", "已用流量（MB）", "2", 2 << 20, ""},
		{",", "已用流量MB", "2KB", 2 << 10, ""},
		{";", "Usage [KB]", "1.024,5", 1049088, ""},
		{";", "usage (KB)", "0,125", 128, ""},
		{",", "usage", "0", 0, ""},
		{",", "used_bytes", "2.048E+03", 2048, ""},
		{",", "usage", "5", 0, "has no unit"},
		{",", "usage (KB)", "1,125", 0, "decimal mark or a thousands separator"},
		{";", "usage (KB)", "1.125", 0, "decimal mark or a thousands separator"},
		{",", "used_bytes", "1.000", 0, "decimal mark or a thousands separator"},
		{",", "used_bytes", "1.5", 0, "whole number"},
		{",", "used_bytes", "1,2,3", 0, "not a number"},
		{",", "used_bytes", "-1", 0, "not an amount"},
		{",", "used_bytes", "1.07E+11", 0, "rounded"},
		{",", "used_bytes", "9223372036854775808", 0, "too large"},
	} {
		t.Run(tc.header+" "+tc.cell, func(t *testing.T) {
			got := readCell(tc.delimiter, tc.header, tc.cell, Options{})
			if tc.refusal != "" {
				got.requireBadRow(t, 2, tc.refusal)
				return
			}
			assert.Equal(t, card.Values{Has: card.ChecksOf(card.CheckUsage), UsedBytes: tc.want}, got.good(t)[0].Values)
		})
	}
}

func TestTimes(t *testing.T) {
	want := time.Date(2026, 12, 30, 6, 0, 0, 0, time.UTC)
	for _, cell := range []string{
		"2026-12-30T06:00:00Z", "2026-12-30 07:00:00+01", "2026-12-30 01:00:00.000 -0500", "2026-12-30 06:00 UTC",
		"2026-12-30T14:00:00", "2026/12/30 14:00", "2026年12月30日 14：00", "30.12.2026 14:00", "12/30/2026 2:00 pm",
		"20261230140000", "1798610400", "1798610400000",
	} {
		t.Run(cell, func(t *testing.T) {
			rows := readCell(",", "usage_read_at", cell, Options{Location: beijing}).good(t)
			assert.Equal(t, want, rows[0].CheckedAt[card.CheckUsage])
		})
	}
	for cell, refusal := range map[string]string{
		"01/02/2026 14:00":     "more than one order",
		"26-12-30":             "more than one order",
		"2026-02-30":           "not a time",
		"2026-12-30 14:00 CST": "not a time",
		"46386":                "not a time",
		"0001-01-01T00:00:00Z": "not between",
	} {
		t.Run(cell, func(t *testing.T) {
			readCell(",", "usage_read_at", cell, Options{Location: beijing}).requireBadRow(t, 2, refusal)
		})
	}
	readCell(",", "usage_read_at", "2026-12-30 14:00", Options{}).requireBadRow(t, 2, "has no time zone")
}

func TestMSISDNsThatWereFormattedAsNumbers(t *testing.T) {
	for _, cell := range []string{"1440000000001.0", "1,440,000,000,001", "1.440.000.000.001,00", "144 0000 000001", "1.440000000001E+12"} {
		assert.Equal(t, "1440000000001", readCell(",", "msisdn", cell, Options{}).good(t)[0].MSISDN)
	}
	readCell(",", "msisdn", "1440000000001.5", Options{}).requireBadRow(t, 2, "not a number")
}

func TestStatuses(t *testing.T) {
	for cell, want := range map[string]card.Status{
		"Test Ready": card.StatusTestReady, "库存": card.StatusInventory, "CARD_STATUS_ACTIVE": card.StatusActive,
		"停机": card.StatusSuspended, "Terminated": card.StatusTerminated,
	} {
		require.Equal(t, want, readCell(",", "卡状态", cell, Options{}).good(t)[0].Values.Status)
	}
}
