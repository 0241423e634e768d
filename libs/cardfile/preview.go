package cardfile

import (
	"fmt"
	"io"
	"iter"
)

// How much a Preview holds.
const (
	previewRows    = 10
	previewColumns = 100
	previewRunes   = 100
)

// Preview is the top of a file as it was decoded, so that a user can see it read rightly.
type Preview struct {
	// Header is empty for a bare list.
	Header []string
	// Fields names the field of each column that is read, by index.
	Fields map[int]string
	Rows   []PreviewRow
}

// PreviewRow is one of the first rows under the header.
type PreviewRow struct {
	Number int
	Cells  []string
}

// Read is the package's Read, and fills p on the way.
func (p *Preview) Read(r io.Reader, opts Options) iter.Seq2[Row, error] {
	return read(r, opts, statedLimits, p.watch)
}

func (p *Preview) watch(t *table) {
	p.Fields = map[int]string{}
	for _, col := range t.columns {
		p.Fields[col.index] = col.name
	}
	next := t.next
	t.next = func() (record, error) {
		rec, err := next()
		switch {
		case err != nil:
		case t.header != "" && rec.number == t.firstRow-1:
			p.Header = glimpse(rec)
		case rec.number >= t.firstRow && len(p.Rows) < previewRows:
			p.Rows = append(p.Rows, PreviewRow{rec.number, glimpse(rec)})
		}
		return rec, err
	}
}

func glimpse(rec record) []string {
	cells := make([]string, min(len(rec.cells), previewColumns))
	for i := range cells {
		cells[i] = fmt.Sprintf("%.*s", previewRunes, text(rec.cells[i]))
	}
	return cells
}
