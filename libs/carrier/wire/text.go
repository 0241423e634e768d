package wire

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"unicode"
)

const maxTextRunes = 300

// Text is a JSON value of any type, as text: carriers send one field now as a
// string and now as a number. Null is empty. A wrong type never fails a whole
// reply; it fails where the value is used.
type Text string

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(data []byte) error {
	switch {
	case string(data) == "null":
		*t = ""
	case data[0] != '"':
		*t = Text(data)
	case bytes.IndexByte(data, '\\') < 0:
		*t = Text(data[1 : len(data)-1])
	default:
		return json.Unmarshal(data, (*string)(t))
	}
	return nil
}

// Printable makes a carrier's text fit to store and show: one short line of UTF-8.
func Printable(text string) string {
	var line strings.Builder
	for i, r := range []rune(text[:min(len(text), 4*maxTextRunes+1)]) {
		if i == maxTextRunes {
			line.WriteRune('…')
			break
		}
		if unicode.IsControl(r) {
			r = ' '
		}
		line.WriteRune(r)
	}
	return strings.TrimSpace(line.String())
}

// PackageNames names several packages as one, whatever order they come in.
func PackageNames(names []string) string {
	sorted := slices.Compact(slices.Sorted(slices.Values(names)))
	return Printable(strings.Join(slices.DeleteFunc(sorted, func(name string) bool { return name == "" }), " + "))
}
