package cardfile

import (
	"io"
	"iter"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"github.com/simpoll/simpoll/libs/card"
)

func each[T any](items ...T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}

func export(t require.TestingT, format Format, rows []Row) string {
	var out strings.Builder
	require.NoError(t, WriteCards(&out, format, each(rows...)))
	return out.String()
}

func anyRow(t *rapid.T) Row {
	maybe := func() bool { return rapid.Bool().Draw(t, "given") }
	amount := func() card.Bytes {
		if maybe() {
			return card.KnownBytes(rapid.Int64Min(0).Draw(t, "bytes"))
		}
		return card.Bytes{}
	}
	moment := func() time.Time {
		if maybe() {
			return time.Unix(0, rapid.Int64Min(0).Draw(t, "time")).UTC()
		}
		return time.Time{}
	}
	awkward := rapid.OneOf(
		rapid.StringOfN(rapid.RuneFrom([]rune(`'"=+-@ ,;0.E<&`+"\u3000\u200b"), unicode.Han), 0, 64, -1),
		rapid.StringOfN(rapid.RuneFrom([]rune(`'"= 1`)), 0, 5, -1),
		rapid.SampledFrom([]string{"-", "null", "iccid", "_x0041_", "8.9E+19", "００７", cardA}),
	)
	iccid, err := card.ParseICCID(rapid.StringMatching(`[0-9][0-9A-F]{17,21}`).Draw(t, "iccid"))
	require.NoError(t, err)
	row := Row{
		ICCID:          iccid,
		Account:        rapid.StringMatching(`([A-Za-z0-9][A-Za-z0-9._-]{0,47})?`).Draw(t, "account"),
		MSISDN:         rapid.StringMatching(`(\+?[0-9]{1,20})?`).Draw(t, "msisdn"),
		Category:       awkward.Draw(t, "category"),
		PollingEnabled: rapid.Ptr(rapid.Bool(), true).Draw(t, "polling"),
		UsageLimit:     amount(),
	}
	row.Values.SetStatus(card.Status(rapid.Uint8Max(uint8(card.StatusTerminated)).Draw(t, "status")))
	if used := amount(); used.Known {
		row.Values.SetUsage(used.N)
		row.Values.UsageAsOf = moment()
	}
	if maybe() {
		row.Values.SetRealname(maybe())
	}
	if p := (card.Package{Name: awkward.Draw(t, "package"), Total: amount(), Remaining: amount(), ExpiresAt: moment()}); p != (card.Package{}) {
		row.Values.SetPackage(p)
	}
	for c := range row.CheckedAt {
		row.CheckedAt[c] = moment()
	}
	return row
}

func TestAnExportImportsBackUnchanged(t *testing.T) {
	for _, format := range []Format{CSV, XLSX} {
		t.Run(string(format), rapid.MakeCheck(func(t *rapid.T) {
			rows := rapid.SliceOfN(rapid.Custom(anyRow), 0, 8).Draw(t, "rows")
			require.Equal(t, numbered(2, rows), readString(export(t, format, rows), Options{}).good(t))
		}))
	}
}

var risky = []any{cardA, "水表", "=1+1", "+86", "-x", "@x", "\t=1", -5, int64(1 << 40), true, nil, time.Unix(0, 0)}

func TestCSVIsSafeToOpen(t *testing.T) {
	var out strings.Builder
	require.NoError(t, WriteTable(&out, CSV, []string{"=a"}, each(risky)))
	assert.Equal(t, "\ufeff'=a\r\n"+cardA+"\t,水表,'=1+1,'+86,'-x,'@x,'\t=1,-5,1099511627776\t,true,,1970-01-01T00:00:00Z\r\n", out.String())
}

func TestCSVIsSafeWhereSemicolonsSplitIt(t *testing.T) {
	rows := []Row{{ICCID: cardA, Category: `x;=1+1; @y;'-z;w`}}
	file := export(t, CSV, rows)
	assert.Contains(t, file, `x;'=1+1;' @y;''-z;w`)
	assert.Equal(t, numbered(2, rows), readString(file, Options{}).good(t))
}

func TestXLSXIsSafeToOpen(t *testing.T) {
	var out strings.Builder
	require.NoError(t, WriteTable(&out, XLSX, []string{"a"}, each(risky)))
	file, err := excelize.OpenReader(strings.NewReader(out.String()))
	require.NoError(t, err)
	for cell, want := range map[string]string{"A2": cardA, "B2": "水表", "C2": "=1+1", "D2": "+86"} {
		got, err := file.GetCellValue("Sheet1", cell)
		require.NoError(t, err)
		assert.Equal(t, want, got)
		kind, err := file.GetCellType("Sheet1", cell)
		require.NoError(t, err)
		assert.Equal(t, excelize.CellTypeInlineString, kind)
	}
}

func TestWritingFails(t *testing.T) {
	broken := func(yield func(Row, error) bool) { yield(Row{}, io.ErrClosedPipe) }
	require.ErrorIs(t, WriteCards(io.Discard, CSV, broken), io.ErrClosedPipe)
	require.ErrorIs(t, WriteCards(io.Discard, XLSX, broken), io.ErrClosedPipe)
	require.ErrorContains(t, WriteCards(io.Discard, "pdf", broken), `unknown format "pdf"`)

	var out strings.Builder
	tooMany := each(make([][]any, excelize.TotalRows)...)
	require.ErrorContains(t, WriteTable(&out, XLSX, []string{"a"}, tooMany), "at most 1048576 rows")
	assert.Empty(t, out.String())
}
