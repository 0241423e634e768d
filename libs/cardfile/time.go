package cardfile

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

var (
	chineseDate = strings.NewReplacer("年", "-", "月", "-", "日", " ")
	// timeShape captures a date's three numbers, the clock and the zone.
	timeShape   = regexp.MustCompile(`^(\d{1,4})[-/.](\d{1,2})[-/.](\d{1,4})(?:[T, ]+(\d{1,2}:[\d:.,]+(?: ?[AP]M)?) ?(Z|UTC|GMT|[+-][\d:]+)?)? ?$`)
	compactTime = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)$`)
	serialDate  = regexp.MustCompile(`^\d{5}(\.\d+)?$`)
)

// parseTime reads a moment, and gives it in UTC.
func parseTime(cell string, n notation) (time.Time, error) {
	t, err := time.Parse(time.RFC3339, cell)
	if err != nil {
		if t, err = parseOtherTime(cell, n); err != nil {
			return time.Time{}, err
		}
	}
	if t = t.UTC(); t.Year() < 1970 || t.Year() > 9999 {
		return time.Time{}, fmt.Errorf("%.40q is not between 1970 and 9999", cell)
	}
	return t, nil
}

func parseOtherTime(cell string, n notation) (time.Time, error) {
	const unixSecondDigits, unixMilliDigits = 10, 13
	spelled := compactTime.ReplaceAllString(chineseDate.Replace(strings.ToUpper(cell)), "$1-$2-$3 $4:$5:$6")
	switch number, _ := strconv.ParseFloat(cell, 64); {
	case allDigits(cell) && len(cell) == unixSecondDigits:
		return time.Unix(int64(number), 0), nil
	case allDigits(cell) && len(cell) == unixMilliDigits:
		return time.UnixMilli(int64(number)), nil
	case n.workbook() && serialDate.MatchString(cell):
		wall, err := excelize.ExcelDateToTime(number, n.date1904)
		if err != nil {
			return time.Time{}, err
		}
		spelled = wall.Round(time.Second).Format(time.DateTime)
	}

	match := timeShape.FindStringSubmatch(spelled)
	if match == nil {
		return time.Time{}, notATime(cell)
	}
	date, ok := yearFirst(match[1], match[2], match[3])
	if !ok {
		return time.Time{}, fmt.Errorf("%.40q could be read in more than one order: write the year first, as in 2026-12-30", cell)
	}
	clock, zone := strings.ReplaceAll(cmp.Or(match[4], "0:00"), " ", ""), match[5]
	if zone == "" && n.location == nil {
		return time.Time{}, fmt.Errorf("%.40q has no time zone: add one, as in 2026-12-30T09:00:00+08:00", cell)
	}
	if zone == "UTC" || zone == "GMT" {
		zone = "Z"
	}
	for _, clockLayout := range []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM"} {
		for _, zoneLayout := range []string{"", "Z07:00", "Z0700", "Z07"} {
			if t, err := time.ParseInLocation("2006-1-2 "+clockLayout+zoneLayout, date+" "+clock+zone, cmp.Or(n.location, time.UTC)); err == nil {
				return t, nil
			}
		}
	}
	return time.Time{}, notATime(cell)
}

func notATime(cell string) error {
	return fmt.Errorf("%.40q is not a time such as 2026-12-30 09:00:00", cell)
}

// yearFirst orders a date's three numbers, if only one order can be meant.
func yearFirst(a, b, c string) (date string, ok bool) {
	const yearDigits, months = 4, 12
	first, _ := strconv.Atoi(a)
	second, _ := strconv.Atoi(b)
	switch {
	case len(a) == yearDigits:
		return a + "-" + b + "-" + c, true
	case len(c) != yearDigits:
		return "", false
	case first > months || first == second:
		return c + "-" + b + "-" + a, true
	default:
		return c + "-" + a + "-" + b, second > months
	}
}
