package cardfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/simpoll/simpoll/libs/card"
)

// Read yields the cards of a CSV, TSV or xlsx file, or of a bare list of
// ICCIDs. A bad row yields a *RowError, and reading goes on. Any other error
// is the last, and voids the rows before it: a *FileError if the file or the
// options are at fault, else that of r or of this machine.
func Read(r io.Reader, opts Options) iter.Seq2[Row, error] {
	return read(r, opts, statedLimits)
}

type limits struct {
	textBytes, xlsxBytes, unpackedBytes int64
	rows                                int
}

var statedLimits = limits{MaxTextBytes, MaxXLSXBytes, MaxUnpackedBytes, MaxRows}

// record is a row's cells, good until the next is read.
type record struct {
	number int
	cells  []string
}

// table is an open file whose columns are known.
type table struct {
	layout
	dialect
	// next gives the rows that are not empty, from the top, and then io.EOF.
	next  func() (record, error)
	close func()

	locationOf func(account string) *time.Location
}

// dialect is what the kind of file says about the meaning of its cells.
type dialect struct {
	// delimiter is zero in a workbook.
	delimiter rune
	date1904  bool
	// roundedNumbers holds a workbook's numeric values that would pass for ICCIDs.
	roundedNumbers map[string]bool
	location       *time.Location
}

func (d dialect) workbook() bool { return d.delimiter == 0 }

func read(r io.Reader, opts Options, lim limits, watchers ...func(*table)) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		t, err := open(r, opts, lim)
		if err == nil {
			defer t.close()
			t.locationOf = opts.locationOf
			for _, watch := range watchers {
				watch(t)
			}
			err = t.each(lim.rows, yield)
		}
		if err != nil {
			yield(Row{}, err)
		}
	}
}

func open(r io.Reader, opts Options, lim limits) (*table, error) {
	names, err := newHeaderNames(opts.Columns)
	if err != nil {
		return nil, err
	}
	in := bufio.NewReader(r)
	magic, err := in.Peek(4)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case bytes.Equal(magic, []byte("PK\x03\x04")):
		return openWorkbook(in, names, lim)
	case bytes.Equal(magic, []byte("\xd0\xcf\x11\xe0")):
		return nil, refuse("this is an old .xls workbook, or one with a password: save it as .xlsx without a password, or as CSV")
	default:
		return openText(in, opts.Encoding, names, lim)
	}
}

// each yields the table's rows and their faults, and returns the file's.
func (t *table) each(maxRows int, yield func(Row, error) bool) error {
	var (
		row   Row
		tails zeroTails
	)
	for rows := 0; ; {
		rec, err := t.next()
		if errors.Is(err, io.EOF) {
			return tails.verdict()
		}
		if err != nil {
			return err
		}
		if err := t.checkQuotes(rec); err != nil {
			return err
		}
		if t.isHeader(rec) {
			if err := t.checkRepeatedHeader(rec); err != nil {
				return err
			}
			continue
		}
		if t.isTitle(rec) {
			continue
		}
		if rows++; rows > maxRows {
			return refuse("the file has more than %d rows: split it", maxRows)
		}
		row = Row{Number: rec.number}
		if err = t.parse(rec, &row); err != nil {
			row, err = Row{Number: rec.number}, &RowError{Row: rec.number, Message: err.Error()}
		} else if !t.workbook() {
			tails.see(rec.cell(t.iccid))
		}
		if !yield(row, err) {
			return nil
		}
	}
}

func (rec record) cell(i int) string {
	if i < len(rec.cells) {
		return rec.cells[i]
	}
	return ""
}

func (t *table) isTitle(rec record) bool {
	return rec.number < t.firstRow && !slices.ContainsFunc(rec.cells, func(cell string) bool { return isICCID(cell) && strings.HasPrefix(value(cell), "89") })
}

func (t *table) isHeader(rec record) bool {
	return rec.number >= t.firstRow && t.header != "" && strings.EqualFold(value(rec.cell(t.iccid)), t.header)
}

// checkRepeatedHeader refuses two files joined into one, if the second would be misread by the first's columns or units.
func (t *table) checkRepeatedHeader(rec record) error {
	again := t.names.recognise(rec.cells)
	for _, col := range t.columns {
		if !slices.ContainsFunc(again, func(c column) bool { return c.field == col.field && c.index == col.index && c.unit == col.unit }) {
			return refuse("row %d is a second header, whose %.40q is not the first's %s in the same unit: import each part as a file of its own",
				rec.number, rec.cell(col.index), col.name)
		}
	}
	return nil
}

func (t *table) parse(rec record, row *Row) error {
	if rec.number < t.firstRow {
		return errors.New("this card is above the header, or in a list's title: move it below")
	}
	if value(rec.cell(t.iccid)) == "" {
		return errors.New("the ICCID is empty")
	}
	for _, col := range t.columns {
		// The account comes before any time.
		t.location = t.locationOf(row.Account)
		if err := col.read(rec.cell(col.index), t.dialect, row); err != nil {
			return fmt.Errorf("%s: %w", col.name, err)
		}
	}
	switch {
	case len(rec.cells) <= t.width || empty(rec.cells[t.width:]):
		return nil
	case t.header == "":
		return errors.New("a list without a header has one ICCID a row and nothing else: add a header row")
	case t.workbook():
		return nil
	default:
		return fmt.Errorf("the row has more cells than the header's %d: put quotes around text that holds %q", t.width, t.delimiter)
	}
}

// checkQuotes finds a cell that has swallowed the rows after it.
func (t *table) checkQuotes(rec record) error {
	if t.workbook() {
		return nil
	}
	for _, cell := range rec.cells {
		_, later, _ := strings.Cut(cell, "\n")
		// A note may quote an ICCID on a line of its own, but it does not take the file's last line break too.
		unclosed := strings.HasSuffix(later, "\n")
		for line := range strings.Lines(later) {
			swallowed := record{cells: strings.Split(strings.ReplaceAll(line, `"`, ""), string(t.delimiter))}
			if (unclosed || len(swallowed.cells) >= min(2, t.width)) && isICCID(swallowed.cell(t.iccid)) {
				return refuse("row %d opens a quote and does not close it, which hides the rows after it: close or remove the quote", rec.number)
			}
		}
	}
	return nil
}

func isICCID(cell string) bool {
	_, err := card.ParseICCID(value(cell))
	return err == nil
}

// zeroTails finds a column that a spreadsheet has rounded and then shown in
// full. One ICCID may well end in zeros, so only the whole file can tell.
type zeroTails struct {
	rounded int
	intact  bool
}

func (z *zeroTails) see(cell string) {
	if z.intact || len(cell) < 19 || !allDigits(cell) {
		return
	}
	if !looksRounded(cell) {
		z.intact = true
	} else {
		z.rounded++
	}
}

func (z *zeroTails) verdict() error {
	const beyondChance = 3
	if z.intact || z.rounded < beyondChance {
		return nil
	}
	return refuse("every numeric ICCID has only zeros after its 15th digit, so a spreadsheet has rounded them: %s", roundingCure)
}

// cappedReader fails with tooMuch once more than left bytes have been read.
type cappedReader struct {
	r       io.Reader
	left    int64
	tooMuch error
}

func (c *cappedReader) Read(p []byte) (int, error) {
	if c.left < 0 {
		return 0, c.tooMuch
	}
	n, err := c.r.Read(p)
	if c.left -= int64(n); c.left < 0 {
		return 0, c.tooMuch
	}
	return n, err
}

func capSize(r io.Reader, limit int64) io.Reader {
	return &cappedReader{r, limit, refuse("the file is larger than %d MiB: split it", limit>>20)}
}
