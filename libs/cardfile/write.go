package cardfile

import (
	"encoding/csv"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"
)

// Format is a kind of file that can be written.
type Format string

// The formats, named by their file extensions.
const (
	CSV  Format = "csv"
	XLSX Format = "xlsx"
)

// ContentType is the format's media type.
func (f Format) ContentType() string {
	if f == XLSX {
		return "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
	}
	return "text/csv; charset=utf-8"
}

// WriteCards writes cards in the layout that Read gives back unchanged. It
// stops at the first error, as WriteTable does.
func WriteCards(w io.Writer, format Format, cards iter.Seq2[Row, error]) error {
	return WriteTable(w, format, fieldNames(), func(yield func([]any, error) bool) {
		cells := make([]any, len(fields))
		for row, err := range cards {
			for i, f := range fields {
				cells[i] = f.format(&row)
			}
			if !yield(cells, err) {
				return
			}
		}
	})
}

// WriteTable writes a table that a spreadsheet opens with its text intact, and
// with no cell run as a formula. A cell is a string, an integer, a bool, a
// time.Time, a fmt.Stringer, or nil for none.
//
// It stops at the first error from rows, and returns it. CSV goes to w as it
// comes. A workbook gathers on disk, and w gets nothing of one that fails. An
// unknown format, or more rows than a sheet holds, is a *FileError.
func WriteTable(w io.Writer, format Format, header []string, rows iter.Seq2[[]any, error]) error {
	switch format {
	case CSV:
		return writeCSV(w, header, rows)
	case XLSX:
		return writeXLSX(w, header, rows)
	default:
		return refuse("unknown format %.40q: use csv or xlsx", format)
	}
}

func writeCSV(w io.Writer, header []string, rows iter.Seq2[[]any, error]) error {
	// Without a BOM, Excel reads the file in the system's own encoding.
	if _, err := io.WriteString(w, "\ufeff"); err != nil {
		return err
	}
	out := csv.NewWriter(w)
	out.UseCRLF = true
	line := make([]string, 0, len(header))
	for cells, err := range headed(header, rows) {
		if err != nil {
			return err
		}
		line = line[:0]
		for _, cell := range cells {
			line = append(line, csvCell(cell))
		}
		if err := out.Write(line); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

func csvCell(cell any) string {
	if n, ok := exactNumber(cell); ok {
		return strconv.FormatInt(n, 10)
	}
	s := guardInner(cellText(cell))
	first, _ := utf8.DecodeRuneInString(s)
	_, isTime := cell.(time.Time)
	switch {
	case strings.ContainsRune(formulaSigns, first):
		return "'" + s
	case unicode.IsDigit(first) && !isTime:
		return s + "\t" // or it might be rounded, or taken for a date
	default:
		return s
	}
}

func writeXLSX(w io.Writer, header []string, rows iter.Seq2[[]any, error]) error {
	file := excelize.NewFile()
	defer file.Close()
	sheet, textStyle, err := newSheet(file, len(header))
	if err != nil {
		return err
	}
	var line []any
	number := 0
	for cells, err := range headed(header, rows) {
		if err != nil {
			return err
		}
		if number++; number > excelize.TotalRows {
			return refuse("a sheet holds at most %d rows: export CSV, or fewer rows", excelize.TotalRows)
		}
		line = line[:0]
		for _, cell := range cells {
			line = append(line, xlsxCell(cell, textStyle))
		}
		if err := sheet.SetRow("A"+strconv.Itoa(number), line); err != nil {
			return err
		}
	}
	if err := sheet.Flush(); err != nil {
		return err
	}
	return file.Write(w)
}

// newSheet also gives the style Text, under which a cell stays text when it is edited.
func newSheet(file *excelize.File, columns int) (sheet *excelize.StreamWriter, textStyle int, err error) {
	const textFormat, iccidWidth = 49, 24
	if textStyle, err = file.NewStyle(&excelize.Style{NumFmt: textFormat}); err != nil {
		return nil, 0, err
	}
	if sheet, err = file.NewStreamWriter(file.GetSheetName(0)); err != nil {
		return nil, 0, err
	}
	if err = sheet.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}); err != nil {
		return nil, 0, err
	}
	return sheet, textStyle, sheet.SetColWidth(1, max(1, columns), iccidWidth)
}

func xlsxCell(cell any, textStyle int) any {
	if n, ok := exactNumber(cell); ok {
		return n
	}
	if s := cellText(cell); s != "" {
		return excelize.Cell{StyleID: textStyle, Value: s}
	}
	return nil
}

// exactNumber picks out the integers that a spreadsheet shows, and so saves, in
// full. From twelve digits on it turns to scientific notation.
func exactNumber(cell any) (int64, bool) {
	var n int64
	switch v := cell.(type) {
	case int:
		n = int64(v)
	case int32:
		n = int64(v)
	case int64:
		n = v
	default:
		return 0, false
	}
	return n, -1e11 < n && n < 1e11
}

func cellText(cell any) string {
	switch v := cell.(type) {
	case nil:
		return ""
	case time.Time:
		if v.IsZero() {
			return ""
		}
		return v.UTC().Format(time.RFC3339Nano)
	}
	s := fmt.Sprint(cell)
	if text(s) != s {
		return "'" + s // or Read would tidy it
	}
	return s
}

func headed(header []string, rows iter.Seq2[[]any, error]) iter.Seq2[[]any, error] {
	return func(yield func([]any, error) bool) {
		cells := make([]any, len(header))
		for i, name := range header {
			cells[i] = name
		}
		if yield(cells, nil) {
			rows(yield)
		}
	}
}
