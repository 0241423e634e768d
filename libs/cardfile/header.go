package cardfile

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// headRows is how many rows that are not empty are searched for the header.
const headRows = 100

var (
	// A remark such as (必填) or [MB] does not change which column it is.
	remark     = regexp.MustCompile(`[(\[【][^)\]】]*[)\]】]`)
	separators = strings.NewReplacer(" ", "", "_", "", "-", "", "*", "", "\n", "", "\r", "")
	headerUnit = regexp.MustCompile(`(?:^|[^a-z])` + unitPattern + `[)\]】]?$`)
	// cardLike is loose, so that a bad first ICCID is reported and not taken for a title.
	cardLike = regexp.MustCompile(`^(8[.,]?9|\d{10}|\S{1,2}9\d{16})`)
)

// headerKey is a header without its case, width and spacing.
func headerKey(header string) string { return separators.Replace(strings.ToLower(value(header))) }

// headerNames recognises headers: first those that the user mapped, then the known ones.
type headerNames struct {
	// mapped holds nil for a column to ignore.
	mapped map[string]*field
}

func newHeaderNames(columns map[string]string) (headerNames, error) {
	names := headerNames{mapped: map[string]*field{}}
	for header, name := range columns {
		f := knownHeaders[headerKey(name)]
		if f == nil && name != "ignore" {
			return names, refuse("column %.40q is mapped to the unknown field %.40q: use %s or ignore", header, name, strings.Join(fieldNames(), ", "))
		}
		names.mapped[headerKey(header)] = f
	}
	return names, nil
}

// column is a field's place in one file.
type column struct {
	*field
	index  int
	mapped bool
	// unit is the bytes in one unit of an amount, or zero if the header names none.
	unit int64
}

func (n headerNames) recognise(cells []string) []column {
	var columns []column
	for i, cell := range cells {
		key := headerKey(cell)
		f, mapped := n.mapped[key]
		unit := unitOf(cell)
		if !mapped {
			bare := remark.ReplaceAllString(key, "")
			f = cmp.Or(knownHeaders[bare], knownHeaders[strings.TrimSuffix(bare, unit)])
		}
		if f != nil {
			columns = append(columns, column{f, i, mapped, units[unit]})
		}
	}
	return columns
}

func unitOf(header string) string {
	if match := headerUnit.FindStringSubmatch(strings.ToLower(value(header))); match != nil {
		return match[1]
	}
	return ""
}

// outline is what the top of a file shows. A record that was not found has number zero.
type outline struct {
	first     record
	header    record
	columns   []column
	firstCard record
}

func (o outline) beats(other outline) bool {
	return cmp.Or(
		cmp.Compare(len(o.columns), len(other.columns)),
		cmp.Compare(len(o.header.cells), len(other.header.cells)),
	) > 0
}

// holdsCards is stricter than firstCard, which a count or a time on a sheet of notes may pass for.
func (o outline) holdsCards() bool {
	return o.firstCard.number > 0 &&
		(o.header.number > 0 || slices.ContainsFunc(o.firstCard.cells, func(cell string) bool {
			return looksLikeCard(cell) && (len(value(cell)) >= shortestICCID || scientific.MatchString(cell))
		}))
}

// survey reads the top of a file. Its header is the row that names the ICCID
// and the most other fields.
func (n headerNames) survey(next func() (record, error)) (outline, error) {
	var o outline
	for range headRows {
		rec, err := next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return o, err
		}
		rec.cells = slices.Clone(rec.cells)
		if o.first.number == 0 {
			o.first = rec
		}
		if slices.ContainsFunc(rec.cells, looksLikeCard) {
			if o.firstCard.number == 0 {
				o.firstCard = rec
			}
		} else if columns := n.recognise(rec.cells); len(columns) > len(o.columns) && slices.ContainsFunc(columns, column.isICCID) {
			o.header, o.columns = rec, columns
		}
	}
	return o, nil
}

func looksLikeCard(cell string) bool { return cardLike.MatchString(value(cell)) }

func (c column) isICCID() bool { return c.field == iccidField }

// layout is where a file keeps its cards.
type layout struct {
	firstRow int
	columns  []column
	// iccid is the index of the ICCID's column, and header its title: none in a bare list.
	iccid  int
	header string
	names  headerNames
	width  int
}

func (n headerNames) layout(o outline) (layout, error) {
	if err := n.checkMapped(o); err != nil {
		return layout{}, err
	}
	if o.header.number == 0 {
		return bareList(o)
	}
	l := layout{firstRow: o.header.number + 1, names: n, width: len(o.header.cells)}
	// In the fields' order, so that a row's first fault is its ICCID's.
	for _, f := range fields {
		rivals := slices.DeleteFunc(slices.Clone(o.columns), func(c column) bool { return c.field != f })
		if slices.ContainsFunc(rivals, func(c column) bool { return c.mapped }) {
			rivals = slices.DeleteFunc(rivals, func(c column) bool { return !c.mapped })
		}
		if len(rivals) > 1 {
			return l, refuse("columns %.40q and %.40q both give the %s: remove one, or map it to ignore with the columns option",
				o.header.cells[rivals[0].index], o.header.cells[rivals[1].index], f.name)
		}
		l.columns = append(l.columns, rivals...)
	}
	l.iccid = l.columns[0].index
	l.header = value(o.header.cells[l.iccid])
	return l, nil
}

// checkMapped refuses a misspelt mapping, which would else drop a column in silence.
func (n headerNames) checkMapped(o outline) error {
	for _, key := range slices.Sorted(maps.Keys(n.mapped)) {
		if n.mapped[key] != nil && !slices.ContainsFunc(o.header.cells, func(cell string) bool { return headerKey(cell) == key }) {
			return refuse("the columns option names %.40q, but no header row has both that and an ICCID column", key)
		}
	}
	return nil
}

func bareList(o outline) (layout, error) {
	if o.first.number == 0 {
		return layout{}, refuse("the file is empty")
	}
	cells := o.firstCard.cells
	i := slices.IndexFunc(cells, looksLikeCard)
	if i < 0 || !empty(cells[:i]) || !empty(cells[i+1:]) {
		return layout{}, refuse("no column is headed ICCID (the file starts with %.80q): add a header row, or map a header to iccid with the columns option",
			strings.Join(o.first.cells, ","))
	}
	return layout{firstRow: o.firstCard.number, columns: []column{{field: iccidField, index: i}}, iccid: i, width: i + 1}, nil
}
