package cardfile

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// maxOtherBytes bounds a workbook's styles, pictures and the like, which
// excelize holds in memory. It keeps large sheets and their strings on disk.
const maxOtherBytes = 32 << 20

func openWorkbook(r io.Reader, names headerNames, lim limits) (*table, error) {
	// A zip file is read from its end, so it has to be stored first.
	spool, err := os.CreateTemp("", "simpoll-*.xlsx")
	if err != nil {
		return nil, err
	}
	defer os.Remove(spool.Name())
	defer spool.Close()
	size, err := io.Copy(spool, capSize(r, lim.xlsxBytes))
	if err != nil {
		return nil, err
	}

	w := &workbook{dialect: dialect{roundedNumbers: map[string]bool{}}}
	var t *table
	err = guarded(func() (err error) {
		if err = w.inspect(spool, size, lim.unpackedBytes); err != nil {
			return err
		}
		if w.file, err = excelize.OpenFile(spool.Name()); err != nil {
			return err
		}
		t, err = w.cardSheet(names)
		return err
	})
	if err != nil {
		w.close()
	}
	return t, err
}

// guarded blames the file for the failures and panics of excelize, unless they are the disk's.
func guarded(step func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		_, refused := errors.AsType[*FileError](err)
		_, disk := errors.AsType[*fs.PathError](err)
		if err != nil && !refused && !disk {
			err = refuse("the file is damaged, or is not an xlsx workbook (%.200q): save it again as .xlsx or CSV", err.Error())
		}
	}()
	return step()
}

// inspect checks a workbook's size and soundness before excelize sees it.
func (w *workbook) inspect(r io.ReaderAt, size, maxUnpacked int64) error {
	archive, err := zip.NewReader(r, size)
	if err != nil {
		return err
	}
	var (
		total, other uint64
		cellParts    []*zip.File
	)
	for _, part := range archive.File {
		// archive/zip fails a part that outgrows the size it declares.
		declared := min(part.UncompressedSize64, uint64(maxUnpacked)+1)
		total += declared
		name := strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))
		if name == "xl/sharedstrings.xml" || strings.HasPrefix(name, "xl/worksheets/sheet") {
			cellParts = append(cellParts, part)
		} else {
			other += declared
		}
	}
	if total > uint64(maxUnpacked) {
		return refuse("the workbook unpacks to more than %d MiB: split it, or save it as CSV", maxUnpacked>>20)
	}
	if other > maxOtherBytes {
		return refuse("the file unpacks to more than %d MiB of things other than cells: save the cards' sheet as CSV", maxOtherBytes>>20)
	}
	for _, part := range cellParts {
		if err := w.checkXML(part); err != nil {
			return err
		}
	}
	return nil
}

// checkXML reads a part to its end, since excelize takes broken XML for the end
// of the sheet, and would drop the remaining rows in silence. It also notes rounded numbers.
func (w *workbook) checkXML(part *zip.File) error {
	content, err := part.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	budget := &cappedReader{content, MaxRowBytes, refuse("the workbook has a row longer than %d MiB: remove it", MaxRowBytes>>20)}
	decoder := xml.NewDecoder(budget)
	for numeric := false; ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			switch token.Name.Local {
			case "row", "si":
				budget.left = MaxRowBytes
			case "c":
				numeric = !slices.ContainsFunc(token.Attr, func(a xml.Attr) bool { return a.Name.Local == "t" && a.Value != "n" })
			}
		case xml.CharData:
			if numeric && len(w.roundedNumbers) < excelize.TotalRows && looksRounded(string(token)) {
				w.roundedNumbers[string(token)] = true
			}
		}
	}
}

type workbook struct {
	file    *excelize.File
	cursors []*excelize.Rows
	dialect
}

// cardSheet opens the one visible sheet that holds cards.
func (w *workbook) cardSheet(names headerNames) (*table, error) {
	// Without its formats, a date is a serial number, and a number too long to
	// be exact is in scientific notation. Text is never touched.
	w.file.Styles.CellXfs = nil

	var (
		sheet string
		best  outline
	)
	for _, name := range w.file.GetSheetList() {
		if visible, _ := w.file.GetSheetVisible(name); !visible {
			continue
		}
		next, err := w.rows(name)
		if err != nil {
			return nil, err
		}
		found, err := names.survey(next)
		if err != nil {
			return nil, err
		}
		if found.holdsCards() && best.holdsCards() {
			return nil, refuse("sheets %.40q and %.40q both hold cards: hide or delete one, and import each in turn", sheet, name)
		}
		if sheet == "" || found.holdsCards() || !best.holdsCards() && found.beats(best) {
			sheet, best = name, found
		}
	}
	if sheet == "" {
		return nil, errors.New("no visible sheet")
	}
	columns, err := names.layout(best)
	if err != nil {
		return nil, err
	}
	props, err := w.file.GetWorkbookProps()
	if err != nil {
		return nil, err
	}
	next, err := w.rows(sheet)
	if err != nil {
		return nil, err
	}
	w.date1904 = props.Date1904 != nil && *props.Date1904
	return &table{layout: columns, dialect: w.dialect, next: next, close: w.close}, nil
}

func (w *workbook) rows(sheet string) (func() (record, error), error) {
	cursor, err := w.file.Rows(sheet)
	if err != nil {
		return nil, err
	}
	w.cursors = append(w.cursors, cursor)
	number := 0
	return func() (record, error) {
		var cells []string
		err := guarded(func() (err error) {
			for err == nil && empty(cells) && cursor.Next() {
				number++
				cells, err = cursor.Columns()
			}
			return errors.Join(err, cursor.Error())
		})
		if err == nil && empty(cells) {
			err = io.EOF
		}
		return record{number, cells}, err
	}, nil
}

// close removes excelize's temporary files.
func (w *workbook) close() {
	for _, cursor := range w.cursors {
		cursor.Close()
	}
	if w.file != nil {
		w.file.Close()
	}
}
