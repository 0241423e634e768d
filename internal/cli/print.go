package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/rivo/uniseg"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// printer writes results to stdout, and remarks to stderr. All text for people passes through harmless.
type printer struct {
	stdout, stderr io.Writer
	json           bool
	// writeErr is the first failure to write a result.
	writeErr error
}

// harmless spells out the characters that could steer a terminal or reorder a line.
func harmless(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return safe.String()
}

func (p *printer) write(text string) {
	_, err := io.WriteString(p.stdout, text)
	p.writeErr = cmp.Or(p.writeErr, err)
}

// say writes a line of the result.
func (p *printer) say(format string, args ...any) {
	p.write(harmless(fmt.Sprintf(format, args...)) + "\n")
}

// note writes a line that is no part of the result.
func (p *printer) note(format string, args ...any) {
	fmt.Fprintln(p.stderr, harmless(fmt.Sprintf(format, args...)))
}

// result prints a value as one line of JSON with --json, and otherwise as forPeople does.
func (p *printer) result(value any, forPeople func()) error {
	if !p.json {
		forPeople()
		return p.writeErr
	}
	if message, ok := value.(proto.Message); ok {
		value = apiJSON{message}
	}
	encoder := json.NewEncoder(p.stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// apiJSON is a message as REST gives it.
type apiJSON struct{ proto.Message }

func (m apiJSON) MarshalJSON() ([]byte, error) {
	return protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}.Marshal(m.Message)
}

// table lines up cells by their width on screen.
func (p *printer) table(rows [][]string) {
	var widths []int
	for _, row := range rows {
		for i := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			row[i] = harmless(row[i])
			widths[i] = max(widths[i], uniseg.StringWidth(row[i]))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell + strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell)+2))
		}
		p.write(strings.TrimRight(line.String(), " ") + "\n")
	}
}

// tabulate gives a header, and a row of the named fields for each message.
func tabulate[M proto.Message](messages []M, fields ...string) [][]string {
	var blank M
	rows := make([][]string, 1, 1+len(messages))
	for _, name := range fields {
		rows[0] = append(rows[0], strings.ToUpper(label(fieldOf(blank, name))))
	}
	for _, message := range messages {
		var row []string
		for _, name := range fields {
			row = append(row, cmp.Or(fieldText(message, name), absent))
		}
		rows = append(rows, row)
	}
	return rows
}

// details prints the fields of a message that have a value, but for those named.
func (p *printer) details(message proto.Message, except ...string) {
	var rows [][]string
	for field := range fieldsOf(message) {
		name := string(field.Name())
		if text := fieldText(message, name); text != "" && !slices.Contains(except, name) {
			rows = append(rows, []string{label(field), text})
		}
	}
	p.table(rows)
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// progress is a bar that shows only on a terminal. A total of -1 is unknown.
func (p *printer) progress(title string, total int64, options ...progressbar.Option) *progressbar.ProgressBar {
	screen := io.Discard
	if isTerminal(p.stderr) {
		screen = p.stderr
	}
	return progressbar.NewOptions64(total, append(options,
		progressbar.OptionSetWriter(screen), progressbar.OptionSetDescription(title), progressbar.OptionSetWidth(30),
		progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(),
		progressbar.OptionSetRenderBlankState(true), progressbar.OptionSetSpinnerChangeInterval(0),
	)...)
}

func advance(bar *progressbar.ProgressBar, done, total int64) {
	if total > 0 && total != bar.GetMax64() {
		bar.ChangeMax64(total)
	}
	_ = bar.Set64(done) // A bar is no result.
}
