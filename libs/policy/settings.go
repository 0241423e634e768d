package policy

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/simpoll/simpoll/libs/card"
)

// Settings are the system configs, parsed.
type Settings struct {
	Legacy                bool
	StepOrder             []card.Check
	StepTimeout           time.Duration
	WaitTimeout           time.Duration
	Backoff               []time.Duration
	CardAlertThreshold    int
	AccountAlertThreshold int
	CommandsEnabled       bool
	CommandDeadline       time.Duration
	WarnPercent           int
	LimitPercent          int
	UsageFloor            time.Duration
	JournalMebibytes      int
	CheckpointInterval    time.Duration
	Retention             time.Duration
}

// Setting is one system config's registration.
type Setting struct {
	Key, Default, Description string
	kind
}

// A kind is a range of values, in words and as a parser.
type kind struct {
	Range string
	parse func(*Settings, string) error
}

// ModeKey is the system config that hands polling to another scheduler and back.
const ModeKey = "polling.scheduler.mode"

// Registry lists every system config, in key order.
var Registry = []Setting{
	{
		"polling.checkpoint.interval_seconds", "300", "How often read times that changed no value are copied to PostgreSQL.",
		seconds(1, 86400, func(s *Settings) *time.Duration { return &s.CheckpointInterval }),
	},
	{
		"polling.events.retention_seconds", "2592000", "How long events, finished commands and jobs, and recovered alerts are kept.",
		seconds(1, 10*366*86400, func(s *Settings) *time.Duration { return &s.Retention }),
	},
	{
		"polling.failure.account_alert_threshold", "100", "How many card alerts open an alert for their account.",
		whole(1, 100_000_000, func(s *Settings, n int) { s.AccountAlertThreshold = n }),
	},
	{
		"polling.failure.backoff_seconds", "30,120,600,1800", "The delays before a failed check is tried again. The last repeats.",
		kind{"up to 20 whole numbers from 1 to 604800, with commas", parseBackoff},
	},
	{
		"polling.failure.card_alert_threshold", "5", "How many failures in a row open an alert for a card's check.",
		whole(1, 1000, func(s *Settings, n int) { s.CardAlertThreshold = n }),
	},
	{
		"polling.gateway.wait_timeout_seconds", "5", "How long a call waits for a permit before its card is due again.",
		seconds(1, 300, func(s *Settings) *time.Duration { return &s.WaitTimeout }),
	},
	{
		"polling.journal.max_mebibytes", "256", "How much of an account's results Redis holds for PostgreSQL before routine polling waits.",
		whole(1, 65536, func(s *Settings, n int) { s.JournalMebibytes = n }),
	},
	{
		ModeKey, "carrier", "In legacy another scheduler is in charge, and simpoll polls nothing.",
		either("legacy", "carrier", func(s *Settings) *bool { return &s.Legacy }),
	},
	{
		"polling.stop_resume.deadline_seconds", "86400", "How long a stop or resume is tried, unless its caller says.",
		seconds(1, 30*86400, func(s *Settings) *time.Duration { return &s.CommandDeadline }),
	},
	{
		"polling.stop_resume.queue_enabled", "true", "False refuses new stops and resumes, and holds pending ones.",
		either("true", "false", func(s *Settings) *bool { return &s.CommandsEnabled }),
	},
	{
		"polling.task.step_order", "card_status,carddata,realname,package,protect", "The order of a card's checks. Those left out come last.",
		kind{"check names, each once, with commas", parseStepOrder},
	},
	{
		"polling.task.step_timeout_seconds", "15", "How long a carrier has to answer one call.",
		seconds(1, 600, func(s *Settings) *time.Duration { return &s.StepTimeout }),
	},
	{
		"polling.usage.limit_percent", "100", "The share of a card's usage limit at which it counts as reached.",
		whole(1, 1000, func(s *Settings, n int) { s.LimitPercent = n }),
	},
	{
		"polling.usage.min_interval_seconds", "60", "The shortest interval at which a card near its usage limit is read.",
		seconds(1, 86400, func(s *Settings) *time.Duration { return &s.UsageFloor }),
	},
	{
		"polling.usage.warn_percent", "80", "The share of a card's usage limit that emits a warning.",
		whole(1, 1000, func(s *Settings, n int) { s.WarnPercent = n }),
	},
}

// FindSetting looks a key up in the Registry.
func FindSetting(key string) (Setting, bool) {
	i := slices.IndexFunc(Registry, func(s Setting) bool { return s.Key == key })
	if i < 0 {
		return Setting{}, false
	}
	return Registry[i], true
}

// ParseSettings lays values over the defaults. It passes over keys that it does
// not know, which a newer release may have stored.
func ParseSettings(values map[string]string) (Settings, error) {
	var s Settings
	for _, setting := range Registry {
		value, ok := values[setting.Key]
		if !ok {
			value = setting.Default
		}
		if err := setting.parse(&s, strings.TrimSpace(value)); err != nil {
			return s, fmt.Errorf("%s takes %s: %w", setting.Key, setting.Range, err)
		}
	}
	return s, nil
}

func parseWhole(text string, low, high int) (int, error) {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < low || n > high {
		return 0, fmt.Errorf("%q is not one", text)
	}
	return n, nil
}

func whole(low, high int, set func(*Settings, int)) kind {
	return kind{fmt.Sprintf("a whole number from %d to %d", low, high), func(s *Settings, text string) error {
		n, err := parseWhole(text, low, high)
		set(s, n)
		return err
	}}
}

func seconds(low, high int, field func(*Settings) *time.Duration) kind {
	return whole(low, high, func(s *Settings, n int) { *field(s) = time.Duration(n) * time.Second })
}

func either(yes, no string, field func(*Settings) *bool) kind {
	return kind{yes + " or " + no, func(s *Settings, text string) error {
		if text != yes && text != no {
			return fmt.Errorf("%q is neither", text)
		}
		*field(s) = text == yes
		return nil
	}}
}

func parseBackoff(s *Settings, text string) error {
	for part := range strings.SplitSeq(text, ",") {
		n, err := parseWhole(part, 1, 7*86400)
		if err != nil {
			return err
		}
		s.Backoff = append(s.Backoff, time.Duration(n)*time.Second)
	}
	if len(s.Backoff) > 20 {
		return errors.New("there are too many")
	}
	return nil
}

func parseStepOrder(s *Settings, text string) error {
	left := card.AllChecks
	for part := range strings.SplitSeq(text, ",") {
		check, err := card.ParseCheck(strings.TrimSpace(part))
		if err != nil {
			return err
		}
		if !left.Has(check) {
			return fmt.Errorf("%s is there twice", check)
		}
		left.Remove(check)
		s.StepOrder = append(s.StepOrder, check)
	}
	s.StepOrder = slices.AppendSeq(s.StepOrder, left.All())
	return nil
}
