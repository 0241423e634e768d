package cardfile

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/simpoll/simpoll/libs/card"
)

const (
	cardA = "89860400000000000011"
	cardB = "89860400000000000012"
)

var (
	beijing  = time.FixedZone("", 8*60*60)
	sixCards = []Row{
		{ICCID: cardA, MSISDN: "1440000000001", Category: "水表"},
		{ICCID: cardB, MSISDN: "1440000000002", Category: "水表"},
		{ICCID: "898604A1000000000013", MSISDN: "1440000000003", Category: "车载终端"},
		{ICCID: "898602B0000000000014", MSISDN: "1440000000004", Category: "车载终端"},
		{ICCID: "8986110000000000015", MSISDN: "1410000000005", Category: "POS"},
		{ICCID: "8988280000000000016", MSISDN: "882280000000006", Category: "Tracker, fleet 2"},
	}
)

type result struct {
	rows []Row
	bad  []*RowError
	err  error
}

func collect(rows func(func(Row, error) bool)) result {
	var got result
	for row, err := range rows {
		if bad, ok := errors.AsType[*RowError](err); ok {
			got.bad = append(got.bad, bad)
		} else if got.err = err; err == nil {
			got.rows = append(got.rows, row)
		}
	}
	return got
}

func readString(file string, opts Options) result {
	return collect(Read(strings.NewReader(file), opts))
}

func sample(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return string(content)
}

func (r result) good(t require.TestingT) []Row {
	require.NoError(t, r.err)
	require.Empty(t, r.bad)
	return r.rows
}

func (r result) requireRefused(t *testing.T, message string) {
	t.Helper()
	require.ErrorAs(t, r.err, new(*FileError))
	require.ErrorContains(t, r.err, message)
}

func (r result) requireBadRow(t *testing.T, number int, message string) {
	t.Helper()
	require.NoError(t, r.err)
	require.Len(t, r.bad, 1)
	require.Equal(t, number, r.bad[0].Row)
	require.Contains(t, r.bad[0].Message, message)
}

func numbered(first int, rows []Row) []Row {
	var out []Row
	for i, row := range rows {
		row.Number = first + i
		out = append(out, row)
	}
	return out
}

func TestSamples(t *testing.T) {
	for name, firstRow := range map[string]int{
		"clean.csv": 2, "excel-bom-semicolon.csv": 2, "excel-unicode.txt": 2, "portal-export.csv": 5, "portal-export.xlsx": 4,
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, numbered(firstRow, sixCards), readString(sample(t, name), Options{}).good(t))
		})
	}
	t.Run("excel-zh-gbk.csv", func(t *testing.T) {
		file := sample(t, "excel-zh-gbk.csv")
		assert.Equal(t, numbered(2, sixCards), readString(file, Options{Encoding: "GBK"}).good(t))
		readString(file, Options{}).requireRefused(t, "not valid UTF-8: name the file's encoding with the encoding option (gbk")
	})
	t.Run("bare-list.txt", func(t *testing.T) {
		var want []Row
		for i, row := range sixCards {
			want = append(want, Row{Number: i + 1, ICCID: row.ICCID})
		}
		assert.Equal(t, append(want, Row{Number: 8, ICCID: cardA}), readString(sample(t, "bare-list.txt"), Options{}).good(t))
	})
	for _, name := range []string{"rounded.csv", "rounded.xlsx"} {
		t.Run(name, func(t *testing.T) {
			got := readString(sample(t, name), Options{})
			got.requireBadRow(t, 3, "a spreadsheet has rounded")
			assert.Contains(t, got.bad[0].Message, "format the column as Text")
		})
	}
	t.Run("conflict.csv gives both rows, for the importer to compare", func(t *testing.T) {
		rows := readString(sample(t, "conflict.csv"), Options{}).good(t)
		assert.Equal(t, Row{Number: 2, ICCID: cardA, MSISDN: "1440000000001", Category: "水表"}, rows[0])
		assert.Equal(t, Row{Number: 4, ICCID: cardA, MSISDN: "1440000000009", Category: "水表"}, rows[2])
	})
}

// fill puts real ICCIDs in place of @A and @B.
var fill = strings.NewReplacer("@A", cardA, "@B", cardB).Replace

func TestShapesOfText(t *testing.T) {
	for name, tc := range map[string]struct {
		file    string
		columns map[string]string
		row     int
	}{
		"CR line ends":               {file: "iccid,category\r@A,x\r", row: 2},
		"sep line":                   {file: "sep=;\niccid;category\n@A;x", row: 3},
		"title that names the ICCID": {file: "ICCID\n\niccid,category\n@A,x", row: 4},
		"line break in a header":     {file: "\"ICCID\n（必填）\",*Category\n\n@A,x", row: 3},
		"repeated header":            {file: "iccid,category\niccid,category\n@A,x", row: 3},
		"header again, reworded":     {file: "iccid,category,note\nICCID,分组,remark\n@A,x", row: 3},
		"tabs in a comma file":       {file: "iccid\t,category\t\n@A\t,x\t", row: 2},
		"unquoted formula":           {file: "iccid,category\n=\"@A\",=\"x\"", row: 2},
		"space before a quote":       {file: "iccid, category\n@A, \"x\"", row: 2},
		"invisible and wide":         {file: "iccid,category\n\u200b８９８６ 0400 0000 0000 0011\u00a0,x\u3000", row: 2},
		"placeholders":               {file: "iccid,category,msisdn,status,usage\n@A,x,-,N/A,--", row: 2},
		"ICCID in a note":            {file: "iccid,category,note\n@A,x,\"replaces\n@B\"", row: 2},
		"mapped headers":             {file: "SIM No;Kind;Group\n@A;x;y", columns: map[string]string{"sim no": "iccid", "Kind": "category"}, row: 2},
		"ignored header":             {file: "iccid,category,status\n@A,x,odd", columns: map[string]string{"Status": "ignore"}, row: 2},
	} {
		t.Run(name, func(t *testing.T) {
			got := readString(fill(tc.file), Options{Columns: tc.columns})
			assert.Equal(t, []Row{{Number: tc.row, ICCID: cardA, Category: "x"}}, got.good(t))
		})
	}
}

func TestBadRowsAreNamedAndReadingGoesOn(t *testing.T) {
	for message, tc := range map[string]struct {
		file string
		row  int
	}{
		"the ICCID is empty":         {"iccid,msisdn\n,1\n@B,1", 2},
		`"-" is not an ICCID`:        {"iccid\n-\n@B", 2},
		`"8986" is not an ICCID`:     {"My cards\n8986\n@B", 2},
		`"B9860400000000000011" is`:  {"My cards\nB9860400000000000011\n@B", 2},
		`rounded "8,98604E+19"`:      {"iccid;msisdn\n8,98604E+19;1\n@B;1", 2},
		`rounded "1.44E+12"`:         {"iccid,msisdn\n@A,1.44E+12\n@B,1", 2},
		"up to 20 digits":            {"iccid,msisdn\n@A,1@A\n@B,1", 2},
		"longer than 64":             {"iccid,category\n@A," + strings.Repeat("水", 65) + "\n@B," + strings.Repeat("水", 64), 2},
		"control character":          {"iccid,category\n@A,\"a\nb\"\n@B,c", 2},
		`unknown status "odd"`:       {"iccid,status\n@A,odd\n@B,停机", 2},
		"neither true nor false":     {"iccid,realname\n@A,2\n@B,已实名", 2},
		"more cells than the header": {"iccid,category\n@A,a, b\n@B,a,,", 2},
		"above the header":           {"@A\niccid\n@B", 1},
		"one ICCID a row":            {"@B\n\n@A,1", 3},
	} {
		t.Run(message, func(t *testing.T) {
			got := readString(fill(tc.file), Options{})
			got.requireBadRow(t, tc.row, message)
			require.Len(t, got.rows, 1)
			assert.Equal(t, cardB, got.rows[0].ICCID)
		})
	}
}

func TestRefusedFiles(t *testing.T) {
	for message, tc := range map[string]struct {
		file string
		opts Options
	}{
		"no whole row":              {file: strings.Repeat("@A,", 9000)},
		"is empty":                  {file: " \n"},
		"no column is headed ICCID": {file: "sim,phone\n@A,1"},
		"both give the msisdn":      {file: "iccid,msisdn,卡号\n@A,1,2"},
		"row 2 opens a quote":       {file: "iccid,note\n@A,\"5 inch\n@B,x"},
		"row 3 opens a quote":       {file: "iccid,note\n@B\n@A,\"5 inch\n@B\n"},
		`whose "usage (MB)" is not`: {file: "iccid,usage (GB)\n@A,1\niccid,usage (MB)\n@B,500"},
		"row 3 is a second header":  {file: "iccid,msisdn,category\n@A,1,2\niccid,category,msisdn\n@B,1,2"},
		"row 2 is longer than":      {file: "iccid,note\n@A," + strings.Repeat("x", 2*MaxRowBytes)},
		"row 9002 is not valid":     {file: "\ufefficcid,note\n" + strings.Repeat("@A,x\n", 9000) + "@B,\xff"},
		"row 201 is not valid":      {file: strings.Repeat("@A\r", 200) + "\xff"},
		"not valid gbk":             {file: "iccid,note\n@A,\xff", opts: Options{Encoding: "gbk"}},
		"unknown encoding":          {file: "@A", opts: Options{Encoding: "klingon"}},
		"UTF-16 without a BOM":      {file: "i\x00c\x00"},
		"old .xls":                  {file: "\xd0\xcf\x11\xe0\xa1\xb1"},
		"damaged":                   {file: "PK\x03\x04 and no more"},
		"unknown field":             {file: "@A", opts: Options{Columns: map[string]string{"a": "colour"}}},
		`names "knid"`:              {file: "iccid,kind\n@A,x", opts: Options{Columns: map[string]string{"knid": "category"}}},
		"only zeros after":          {file: "89860412345678900000\n89860412345679000000\n8986041234567910000\n898604A1000000000013"},
	} {
		t.Run(message, func(t *testing.T) { readString(fill(tc.file), tc.opts).requireRefused(t, message) })
	}
}

func TestATimeWithoutAZoneIsInThatOfItsRowsAccount(t *testing.T) {
	file := fill("status read at,iccid,account\n2027-01-02 09:00,@A,far\n2027-01-02 09:00,@B,")
	rows := readString(file, Options{Location: time.UTC, Locations: map[string]*time.Location{"far": beijing}}).good(t)
	assert.Equal(t, []int{1, 9}, []int{rows[0].CheckedAt[card.CheckStatus].Hour(), rows[1].CheckedAt[card.CheckStatus].Hour()})
}

func TestICCIDsMayEndInZeros(t *testing.T) {
	assert.Len(t, readString(strings.Repeat("89860412345678900000\n", 3)+cardA, Options{}).good(t), 4)
}

func TestLimits(t *testing.T) {
	text, workbook := sample(t, "clean.csv"), sample(t, "portal-export.xlsx")
	exact := limits{int64(len(text)), int64(len(workbook)), 17852, len(sixCards)}
	for _, tc := range []struct {
		file, message string
		tighten       func(*limits)
	}{
		{text, "larger than", func(l *limits) { l.textBytes-- }},
		{text, "more than 5 rows", func(l *limits) { l.rows-- }},
		{workbook, "larger than", func(l *limits) { l.xlsxBytes-- }},
		{workbook, "unpacks to more than", func(l *limits) { l.unpackedBytes-- }},
	} {
		lim := exact
		assert.Len(t, collect(read(strings.NewReader(tc.file), Options{}, lim)).good(t), len(sixCards))
		tc.tighten(&lim)
		collect(read(strings.NewReader(tc.file), Options{}, lim)).requireRefused(t, tc.message)
	}
}

func TestAnInterruptedUploadIsNotTheFilesFault(t *testing.T) {
	for _, start := range []string{"", "iccid\n8986", "PK\x03\x04", strings.Repeat(cardA+"\n", 9000)} {
		got := collect(Read(io.MultiReader(strings.NewReader(start), iotest.ErrReader(io.ErrUnexpectedEOF)), Options{}))
		require.ErrorIs(t, got.err, io.ErrUnexpectedEOF)
	}
}

func TestTextStreamsInConstantMemory(t *testing.T) {
	const rows = 100_000 // 23 MB
	r, w := io.Pipe()
	go func() {
		fmt.Fprintln(w, "iccid,note")
		for range rows / 100 {
			_, _ = io.WriteString(w, strings.Repeat(cardA+","+strings.Repeat("x", 210)+"\n", 100))
		}
		w.Close()
	}()
	var heaps []int64
	for row, err := range Read(r, Options{}) {
		require.NoError(t, err)
		if row.Number == 2 || row.Number == rows {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			heaps = append(heaps, int64(stats.HeapAlloc))
		}
	}
	assert.Less(t, heaps[1]-heaps[0], int64(1<<20))
}

// workbookOf makes a workbook with one sheet for each list of rows.
func workbookOf(t *testing.T, edit func(*excelize.File) error, sheets ...[][]any) string {
	t.Helper()
	file := excelize.NewFile()
	for i, rows := range sheets {
		name := fmt.Sprint("Sheet", i+1)
		_, err := file.NewSheet(name)
		require.NoError(t, err)
		for j, row := range rows {
			require.NoError(t, file.SetSheetRow(name, fmt.Sprint("A", j+1), &row))
		}
	}
	if edit != nil {
		require.NoError(t, edit(file))
	}
	content, err := file.WriteToBuffer()
	require.NoError(t, err)
	return content.String()
}

// repack changes the sheet of portal-export.xlsx.
func repack(t *testing.T, old, replacement string) string {
	t.Helper()
	original := sample(t, "portal-export.xlsx")
	archive, err := zip.NewReader(strings.NewReader(original), int64(len(original)))
	require.NoError(t, err)
	var out bytes.Buffer
	packer := zip.NewWriter(&out)
	for _, part := range archive.File {
		r, err := part.Open()
		require.NoError(t, err)
		content, err := io.ReadAll(r)
		require.NoError(t, err)
		w, err := packer.Create(part.Name)
		require.NoError(t, err)
		_, err = io.WriteString(w, strings.Replace(string(content), old, replacement, 1))
		require.NoError(t, err)
	}
	require.NoError(t, packer.Close())
	return out.String()
}

func TestWorkbooks(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	cards := [][]any{{"iccid"}, {cardA}}

	t.Run("a numeric ICCID is refused however it is shown", func(t *testing.T) {
		file := workbookOf(t, func(f *excelize.File) error {
			style, err := f.NewStyle(&excelize.Style{NumFmt: 1})
			return errors.Join(err, f.SetCellStyle("Sheet1", "A2", "A2", style))
		}, [][]any{{"iccid"}, {int64(8986110000000000015)}})
		readString(file, Options{}).requireBadRow(t, 2, "rounded")
	})
	t.Run("a rounded number that is stored in full", func(t *testing.T) {
		const zeros = "8986041234567890000"
		readString(workbookOf(t, nil, [][]any{{"iccid"}, {int64(8986041234567890000)}}), Options{}).requireBadRow(t, 2, "rounded")
		assert.Equal(t, zeros, readString(workbookOf(t, nil, [][]any{{"iccid", "n"}, {zeros, int64(2027010209000000000)}}), Options{}).good(t)[0].ICCID)
	})
	t.Run("cards beside a summary", func(t *testing.T) {
		summary := [][]any{{"cards", 89}, {"exported", "20270102090000"}, {"DD2027010209000012"}}
		assert.Len(t, readString(workbookOf(t, nil, summary, cards, summary), Options{}).good(t), 1)
	})
	t.Run("typed cells", func(t *testing.T) {
		wall := time.Date(2026, 1, 2, 9, 30, 15, 0, time.UTC)
		want := Row{Number: 2, ICCID: cardA}
		want.Values.SetUsage(1152)
		want.Values.SetRealname(true)
		want.CheckedAt[card.CheckStatus] = wall.Add(-8 * time.Hour)
		for _, date1904 := range []bool{false, true} {
			file := workbookOf(t, func(f *excelize.File) error {
				return errors.Join(f.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &date1904}), f.SetCellValue("Sheet1", "D2", wall))
			}, [][]any{{"iccid", "用量（KB）", "实名", "状态检查时间"}, {cardA, 1.125, true}})
			assert.Equal(t, []Row{want}, readString(file, Options{Location: beijing}).good(t))
		}
	})
	t.Run("cards after a sheet of notes", func(t *testing.T) {
		file := workbookOf(t, nil, [][]any{{"ICCID", "the card's number"}}, cards, nil)
		assert.Equal(t, []Row{{Number: 2, ICCID: cardA}}, readString(file, Options{}).good(t))
	})
	t.Run("cards on two sheets", func(t *testing.T) {
		readString(workbookOf(t, nil, cards, cards), Options{}).requireRefused(t, "both hold cards")
		hide := func(f *excelize.File) error { return f.SetSheetVisible("Sheet2", false) }
		assert.Len(t, readString(workbookOf(t, hide, cards, cards), Options{}).good(t), 1)
	})
	t.Run("broken XML does not pass for the end", func(t *testing.T) {
		readString(repack(t, `<row r="7">`, `<row r="7"><`), Options{}).requireRefused(t, "damaged")
	})
	t.Run("a huge row", func(t *testing.T) {
		readString(repack(t, "POS", strings.Repeat("x", 2*MaxRowBytes)), Options{}).requireRefused(t, "row longer than")
	})

	left, err := os.ReadDir(os.TempDir())
	require.NoError(t, err)
	assert.Empty(t, left, "temporary files")
}

func FuzzRead(f *testing.F) {
	names, err := filepath.Glob("testdata/[a-z]*.*")
	require.NoError(f, err)
	for _, name := range names {
		f.Add(sample(f, filepath.Base(name)))
	}
	f.Add(fill("iccid;usage (MB);status;status_read_at\n@A;1.234,5;正常;2026/1/2 3:04 PM +08"))
	f.Fuzz(func(t *testing.T, file string) {
		got := readString(file, Options{Location: beijing})
		if got.err != nil {
			require.ErrorAs(t, got.err, new(*FileError))
		}
		// Whatever was accepted can be exported, and comes back the same.
		require.Equal(t, numbered(2, got.rows), readString(export(t, CSV, got.rows), Options{}).good(t))
	})
}

func BenchmarkRead(b *testing.B) {
	const rows = 100_000
	file := "iccid,msisdn,category\n" + strings.Repeat(cardA+",1440000000001,水表\n", rows)
	for b.Loop() {
		for _, err := range Read(strings.NewReader(file), Options{}) {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
	b.ReportMetric(float64(b.N*rows)/b.Elapsed().Seconds(), "rows/s")
}
