package cardfile

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// headBytes is how much of a text file is searched for its header.
const headBytes = 64 << 10

var errLongRow = errors.New("row too long")

// decode gives r as UTF-8. A BOM overrides the named encoding.
func decode(r io.Reader, encoding string) (io.Reader, error) {
	var decoder transform.Transformer = transform.Nop // UTF-8's own decoder would hide bad bytes
	if encoding != "" {
		named, err := htmlindex.Get(encoding)
		if err != nil {
			return nil, refuse("unknown encoding %.40q: use a name such as gbk, gb18030, big5, shift_jis or windows-1252", encoding)
		}
		decoder = named.NewDecoder()
	}
	return transform.NewReader(r, unicode.BOMOverride(decoder)), nil
}

func openText(r io.Reader, encoding string, names headerNames, lim limits) (*table, error) {
	r, err := decode(capSize(r, lim.textBytes), encoding)
	if err != nil {
		return nil, err
	}
	in := bufio.NewReaderSize(r, headBytes)
	head, err := in.Peek(headBytes)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case bytes.IndexByte(head, 0) >= 0:
		return nil, refuse("the file holds NUL bytes, so it is not text; if it is UTF-16 without a BOM, set the encoding option to utf-16le or utf-16be")
	case err == nil: // the head may end in the middle of a row
		if head = head[:bytes.LastIndexAny(head, "\r\n")+1]; len(bytes.TrimSpace(head)) == 0 {
			return nil, refuse("the file's first %d KiB hold no whole row: put the header first, and each card on a line of its own", headBytes>>10)
		}
	}
	text := io.Reader(in)
	if bytes.ContainsRune(head, '\r') && !bytes.ContainsRune(head, '\n') { // Excel's "CSV (Macintosh)" ends its lines with CR
		head = bytes.ReplaceAll(head, []byte("\r"), []byte("\n"))
		text = crToLF{in}
	}

	// The right delimiter is the one that makes the most sense of the header.
	var best struct {
		outline
		delimiter rune
	}
	for _, delimiter := range ",;\t" {
		found, err := names.survey(newTextRows(bytes.NewReader(head), delimiter, encoding).next)
		if err != nil {
			return nil, err
		}
		if best.delimiter == 0 || found.beats(best.outline) {
			best.outline, best.delimiter = found, delimiter
		}
	}
	columns, err := names.layout(best.outline)
	if err != nil {
		return nil, err
	}
	return &table{layout: columns, dialect: dialect{delimiter: best.delimiter}, next: newTextRows(text, best.delimiter, encoding).next, close: func() {}}, nil
}

// crToLF works on bytes, so that bad UTF-8 stays bad.
type crToLF struct{ r io.Reader }

func (c crToLF) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}

// textRows reads delimited text, and numbers its rows as a spreadsheet would.
type textRows struct {
	csv      *csv.Reader
	budget   *cappedReader
	encoding string
	number   int
	// breaks counts the line breaks inside cells so far, which start no row.
	breaks int
}

func newTextRows(r io.Reader, delimiter rune, encoding string) *textRows {
	rows := &textRows{budget: &cappedReader{r: r, tooMuch: errLongRow}, encoding: encoding}
	rows.csv = csv.NewReader(rows.budget)
	rows.csv.Comma = delimiter
	rows.csv.FieldsPerRecord = -1
	rows.csv.LazyQuotes = true // for ="…"
	rows.csv.TrimLeadingSpace = delimiter != '\t'
	rows.csv.ReuseRecord = true
	return rows
}

func (t *textRows) next() (record, error) {
	for {
		t.budget.left = MaxRowBytes
		cells, err := t.csv.Read()
		if errors.Is(err, errLongRow) {
			return record{}, refuse("row %d is longer than %d MiB: look there for a quote that is not closed", t.number+1, MaxRowBytes>>20)
		}
		if err != nil {
			return record{}, err
		}
		line, _ := t.csv.FieldPos(0)
		t.number = line - t.breaks
		for i, cell := range cells {
			cells[i] = unguardInner(cell)
			t.breaks += strings.Count(cell, "\n")
			// A named encoding's decoder marks bad bytes, and reports no error.
			if !utf8.ValidString(cell) || t.encoding != "" && strings.ContainsRune(cell, utf8.RuneError) {
				return record{}, refuse("row %d is not valid %s: name the file's encoding with the encoding option "+
					"(gbk for CSV from a Chinese Excel), or save it as CSV UTF-8", t.number, cmp.Or(t.encoding, "UTF-8"))
			}
		}
		if !empty(cells) {
			return record{t.number, cells}, nil
		}
	}
}
