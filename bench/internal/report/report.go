// Package report holds the benchmark's results, and writes them as Markdown, JSON and SVG.
package report

import (
	"math"
	"strconv"
)

// Report is one run.
type Report struct {
	Command  string     `json:"command"`
	Machine  []string   `json:"machine"`
	Sections []*Section `json:"scenarios"`
}

// Section is one scenario's results.
type Section struct {
	Name     string    `json:"name"`
	Title    string    `json:"title"`
	Measures []Measure `json:"measures"`
	Goals    []Goal    `json:"goals"`
	Notes    []string  `json:"notes,omitempty"`
	Error    string    `json:"error,omitempty"`
	Seconds  float64   `json:"seconds"`
}

// Measure is one figure, taken several times.
type Measure struct {
	Name    string    `json:"name"`
	Unit    string    `json:"unit"`
	Samples []float64 `json:"samples"`
	// CPU is the microseconds that each process used for one unit of work.
	CPU map[string]float64 `json:"cpu_us,omitempty"`
}

// Add adds a measure, and gives its median.
func (s *Section) Add(m Measure) float64 {
	s.Measures = append(s.Measures, m)
	return Median(m.Samples)
}

// Record adds a measure without CPU times, and gives its median.
func (s *Section) Record(name, unit string, samples ...float64) float64 {
	return s.Add(Measure{Name: name, Unit: unit, Samples: samples})
}

// Goal is a result beside its targets.
type Goal struct {
	Name string `json:"name"`
	// Value is the largest number there is for a ratio to nothing, which JSON could not hold.
	Value float64 `json:"value"`
	Unit  string  `json:"unit"`
	Must  Target  `json:"must"`
	Aim   Target  `json:"aim,omitzero"`
}

// Target is a bound, and whether a result keeps it. The zero value is none.
type Target struct {
	Relation string  `json:"relation"`
	Bound    float64 `json:"bound"`
	Met      bool    `json:"met"`
}

// AtLeast is a lower bound.
func AtLeast(bound float64) Target { return Target{Relation: "≥", Bound: bound} }

// AtMost is an upper bound.
func AtMost(bound float64) Target { return Target{Relation: "≤", Bound: bound} }

func (t Target) judged(value float64) Target {
	t.Met = t == AtLeast(t.Bound) && value >= t.Bound || t == AtMost(t.Bound) && value <= t.Bound
	return t
}

// Judge adds a goal, with what it must reach and, if there is one, its aim.
// A value that is no number, as from 0/0, meets neither.
func (s *Section) Judge(name string, value float64, unit string, must Target, aim ...Target) {
	goal := Goal{Name: name, Value: value, Unit: unit, Must: must.judged(value)}
	for _, target := range aim {
		goal.Aim = target.judged(value)
	}
	if math.IsNaN(value) || math.IsInf(value, 0) {
		goal.Value = math.MaxFloat64
	}
	s.Goals = append(s.Goals, goal)
}

// Number writes a figure with three significant digits, or whole with commas.
func Number(value float64) string {
	switch {
	case value == math.MaxFloat64:
		return "∞"
	case value < 1000:
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	text := strconv.FormatFloat(value, 'f', 0, 64)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}
