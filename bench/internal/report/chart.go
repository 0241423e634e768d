package report

import (
	"fmt"
	"html"
	"strings"
)

const (
	chartWidth, labelWidth, barWidth = 900, 380, 400
	titleHeight, rowHeight           = 44, 26
)

// Chart draws as bars the medians that are in the unit of the section's first measure. There must be one.
func (s *Section) Chart() string {
	var (
		bars    []Measure
		longest float64
		svg     strings.Builder
	)
	for _, m := range s.Measures {
		if m.Unit == s.Measures[0].Unit {
			bars, longest = append(bars, m), max(longest, Median(m.Samples), 1e-9)
		}
	}
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="100%%" height="100%%" fill="white"/>
<text x="12" y="26" font-weight="bold">%s</text>
`, chartWidth, titleHeight+rowHeight*len(bars)+12, html.EscapeString(s.Title))
	for i, m := range bars {
		y, value, fill := titleHeight+i*rowHeight, Median(m.Samples), "#afb8c1"
		if strings.HasPrefix(m.Name, "simpoll") {
			fill = "#0969da"
		}
		width := value / longest * barWidth
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`, labelWidth-8, y+14, html.EscapeString(m.Name))
		fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.1f" height="19" fill="%s"/>`, labelWidth, y, width, fill)
		fmt.Fprintf(&svg, `<text x="%.1f" y="%d">%s %s</text>`+"\n", labelWidth+width+6, y+14, Number(value), html.EscapeString(m.Unit))
	}
	return svg.String() + "</svg>\n"
}
