package cardfile

import "fmt"

// Cells are the values that a row gives besides its ICCID, by field name. Each
// has one spelling, so equal values are equal text.
type Cells map[string]string

// Cells gives the row's.
func (r *Row) Cells() Cells {
	cells := Cells{}
	for _, f := range fields {
		if cell := cellText(f.format(r)); cell != "" && f != iccidField {
			cells[f.name] = cell
		}
	}
	return cells
}

// Row is the inverse of Row.Cells.
func (c Cells) Row(iccid string) (Row, error) {
	row := Row{ICCID: iccid}
	for _, f := range fields {
		if cell, given := c[f.name]; given {
			if err := (column{field: f, unit: 1}).read(cell, dialect{delimiter: ','}, &row); err != nil {
				return row, fmt.Errorf("%s: %w", f.name, err)
			}
		}
	}
	return row, nil
}
