// Package cardfile reads the card files that come from carriers' portals and
// spreadsheets, and writes tables that are safe to open in one.
// docs/files.md describes the formats.
package cardfile

import (
	"cmp"
	"fmt"
	"time"

	"github.com/simpoll/simpoll/libs/card"
)

// The limits on a file that is read.
const (
	MaxTextBytes     = 2 << 30
	MaxXLSXBytes     = 200 << 20
	MaxUnpackedBytes = 2 << 30
	MaxRowBytes      = 1 << 20
	MaxRows          = 10_000_000
)

// Options say what a file cannot say for itself.
type Options struct {
	// Encoding names that of a text file without a BOM, such as "gbk". Empty is UTF-8.
	Encoding string
	// Columns maps a header's text to a field's name, or to "ignore".
	Columns map[string]string
	// Location is the zone of times that name none. If nil, they are refused.
	Location *time.Location
	// Locations replaces it in the rows that name one of these accounts.
	Locations map[string]*time.Location
}

func (o Options) locationOf(account string) *time.Location {
	return cmp.Or(o.Locations[account], o.Location)
}

// Row is one card. What the file does not give is left zero.
type Row struct {
	// Number is the row as a spreadsheet shows it, from 1. Writers ignore it.
	Number int

	ICCID          string
	Account        string
	MSISDN         string
	Category       string
	PollingEnabled *bool
	UsageLimit     card.Bytes
	Values         card.Values
	// CheckedAt is when each check last read its value.
	CheckedAt [card.NumChecks]time.Time
}

// RowError is a fault in one row. The rows after it can still be read.
type RowError struct {
	Row     int
	Message string
}

func (e *RowError) Error() string { return fmt.Sprintf("row %d: %s", e.Row, e.Message) }

// FileError refuses a whole file, or the options given for it. Its message is
// for the user, with the cause and the cure.
type FileError struct {
	Message string
}

func (e *FileError) Error() string { return e.Message }

func refuse(format string, args ...any) error {
	return &FileError{Message: fmt.Sprintf(format, args...)}
}
