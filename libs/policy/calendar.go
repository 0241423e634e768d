package policy

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // Containers often have no zone files.

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

// Calendar is an account's local time: its billing cycles and maintenance window.
type Calendar struct {
	Location *time.Location
	cycleDay int
	// The maintenance window, in minutes of the day. Equal ends are no window.
	windowFrom, windowTo    int
	quietBefore, quietAfter time.Duration
}

// NewCalendar parses an account's time zone, cycle day and maintenance window.
func NewCalendar(account *pb.CarrierAccount) (Calendar, error) {
	c := Calendar{cycleDay: max(int(account.GetCycleStartDay()), 1)}
	var err error
	// "Local" would differ from one machine to the next.
	if c.Location, err = time.LoadLocation(account.GetTimeZone()); err != nil || c.Location == time.Local {
		return c, fmt.Errorf("time_zone: %q is not an IANA name such as Asia/Shanghai", account.GetTimeZone())
	}
	if window := account.GetMaintenanceWindow(); window != "" {
		first, second, _ := strings.Cut(window, "-")
		from, fromErr := time.Parse("15:04", first)
		to, toErr := time.Parse("15:04", second)
		if fromErr != nil || toErr != nil || from.Equal(to) {
			return c, fmt.Errorf("maintenance_window: %q is not two different times such as 23:50-00:20", window)
		}
		c.windowFrom, c.windowTo = minuteOfDay(from), minuteOfDay(to)
	}
	return c, nil
}

// CycleStart is the start of the billing cycle that holds t.
func (c *Calendar) CycleStart(t time.Time) time.Time {
	start, _ := c.Cycle(t)
	return start
}

// Cycle gives the ends of the billing cycle that holds t.
func (c *Calendar) Cycle(t time.Time) (start, end time.Time) {
	year, month, _ := t.In(c.Location).Date()
	turn := c.turn(year, month)
	if t.Before(turn) {
		return c.turn(year, month-1), turn
	}
	return turn, c.turn(year, month+1)
}

func (c *Calendar) turn(year int, month time.Month) time.Time {
	lastDay := time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
	return c.midnight(year, month, min(c.cycleDay, lastDay))
}

func (c *Calendar) midnight(year int, month time.Month, day int) time.Time {
	t := time.Date(year, month, day, 0, 0, 0, 0, c.Location)
	// Where summer time skips midnight, Date may answer with the evening before.
	if t.Hour() == 23 {
		_, t = t.ZoneBounds()
	}
	return t
}

// afterQuiet is t, or the end of the quiet time around a cycle's turn that holds it.
func (c *Calendar) afterQuiet(t time.Time) time.Time {
	if c.quietBefore == 0 && c.quietAfter == 0 {
		return t
	}
	if end := c.CycleStart(t.Add(c.quietBefore)).Add(c.quietAfter); t.Before(end) {
		return end
	}
	return t
}

// InMaintenance reports whether t is in the daily maintenance window.
func (c *Calendar) InMaintenance(t time.Time) bool {
	if c.windowFrom == c.windowTo {
		return false
	}
	const day = 24 * 60
	return (minuteOfDay(t.In(c.Location))-c.windowFrom+day)%day < (c.windowTo-c.windowFrom+day)%day
}

func minuteOfDay(t time.Time) int { return t.Hour()*60 + t.Minute() }
