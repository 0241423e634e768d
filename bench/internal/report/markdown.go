package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Markdown is the section's figures.
func (s *Section) Markdown() string {
	var text strings.Builder
	fmt.Fprintf(&text, "## %s\n\n%s. It took %.0f s.\n\n", s.Name, s.Title, s.Seconds)
	if s.Error != "" {
		fmt.Fprintf(&text, "**Failed:** %s\n\n", s.Error)
	}
	figures, processes := [][]string{{"Measure", "Median", "Range"}}, map[string]float64{}
	for _, m := range s.Measures {
		spread := ""
		if len(m.Samples) > 1 {
			spread = Number(slices.Min(m.Samples)) + " to " + Number(slices.Max(m.Samples))
		}
		figures = append(figures, []string{m.Name, Number(Median(m.Samples)) + " " + m.Unit, spread})
		maps.Copy(processes, m.CPU)
	}
	text.WriteString(table(figures))
	text.WriteString(table(s.cpuRows(slices.Sorted(maps.Keys(processes)))))
	for _, note := range s.Notes {
		text.WriteString(note + "\n\n")
	}
	return text.String()
}

func (s *Section) cpuRows(processes []string) [][]string {
	rows := [][]string{slices.Concat([]string{"CPU for each, µs"}, processes, []string{"All"})}
	for _, m := range s.Measures {
		if len(m.CPU) == 0 {
			continue
		}
		row, all := []string{m.Name}, 0.0
		for _, process := range processes {
			cell := ""
			if used, ran := m.CPU[process]; ran {
				cell, all = fmt.Sprintf("%.1f", used), all+used
			}
			row = append(row, cell)
		}
		rows = append(rows, append(row, fmt.Sprintf("%.1f", all)))
	}
	return rows
}

// Summary is every goal, and what the run was made on.
func (r *Report) Summary() string {
	rows := [][]string{{"Scenario", "Goal", "Result", "Must reach", "Aim"}}
	for _, s := range r.Sections {
		for _, g := range s.Goals {
			rows = append(rows, []string{s.Name, g.Name, Number(g.Value) + g.Unit, g.Must.verdict(g.Unit), g.Aim.verdict(g.Unit)})
		}
		if s.Error != "" {
			rows = append(rows, []string{s.Name, "", "**failed**", "", ""})
		}
	}
	return fmt.Sprintf("## Targets\n\n%s- `%s`\n- %s\n", table(rows), r.Command, strings.Join(r.Machine, "\n- "))
}

func (t Target) verdict(unit string) string {
	if t.Relation == "" {
		return ""
	}
	verdict := "**missed**"
	if t.Met {
		verdict = "met"
	}
	return fmt.Sprintf("%s %s%s: %s", t.Relation, Number(t.Bound), unit, verdict)
}

// table writes a header and its rows, or nothing if there are none.
func table(rows [][]string) string {
	if len(rows) == 1 {
		return ""
	}
	var text strings.Builder
	for _, row := range slices.Insert(rows, 1, slices.Repeat([]string{"---"}, len(rows[0]))) {
		text.WriteString("| " + strings.Join(row, " | ") + " |\n")
	}
	return text.String() + "\n"
}
