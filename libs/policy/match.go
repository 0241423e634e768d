package policy

import (
	"cmp"
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
)

// Config is an enabled polling config.
type Config struct {
	ID        int32
	Priority  int32
	Condition pb.CardCondition
	Category  string
	// Intervals holds 0 for a check that the config leaves to others.
	Intervals [card.NumChecks]time.Duration
}

// NewConfig parses a polling config.
func NewConfig(c *pb.PollingConfig) Config {
	return Config{
		ID: c.GetId(), Priority: c.GetPriority(), Condition: c.GetCardCondition(), Category: c.GetCategory(),
		Intervals: [card.NumChecks]time.Duration{
			inSeconds(c.GetCardStatusCheckInterval()),
			inSeconds(c.GetCarddataCheckInterval()),
			inSeconds(c.GetRealnameCheckInterval()),
			inSeconds(c.GetPackageCheckInterval()),
			inSeconds(c.GetProtectCheckInterval()),
		},
	}
}

func compareStrength(a, b Config) int {
	return cmp.Or(cmp.Compare(a.Priority, b.Priority), cmp.Compare(a.ID, b.ID))
}

// Matches reports whether a config applies to a card. If that hangs on a value
// which is still unknown, it does not, and lacks names the value.
func (r *Rules) Matches(config *Config, c *card.Card) (matches bool, lacks card.Checks) {
	if config.Category != "" && config.Category != c.Category {
		return false, 0
	}
	needs := card.CheckStatus
	switch config.Condition {
	case pb.CardCondition_CARD_CONDITION_UNSPECIFIED:
		return true, 0
	case pb.CardCondition_CARD_CONDITION_ACTIVE:
		matches = c.Values.Status == card.StatusActive
	case pb.CardCondition_CARD_CONDITION_SUSPENDED:
		matches = c.Values.Status == card.StatusSuspended
	case pb.CardCondition_CARD_CONDITION_REAL_NAME, pb.CardCondition_CARD_CONDITION_NOT_REAL_NAME:
		wanted := config.Condition == pb.CardCondition_CARD_CONDITION_REAL_NAME
		if !r.Offered.Has(card.CheckRealname) {
			return wanted, 0
		}
		needs, matches = card.CheckRealname, c.Values.Realname == wanted
	}
	if !c.Values.Has.Has(needs) {
		return false, card.ChecksOf(needs)
	}
	return matches, 0
}

// Match is what the configs give a card.
type Match struct {
	// Intervals holds 0 for a check that is not polled, and ConfigIDs where the others come from.
	Intervals [card.NumChecks]time.Duration
	ConfigIDs [card.NumChecks]int32
	// Lacks holds the values to read until they are known, because a config's condition needs them.
	Lacks card.Checks
}

const terminatedInterval = 24 * time.Hour

// Match merges, check by check, every config that applies to a card.
func (r *Rules) Match(c *card.Card) Match {
	var m Match
	if c.Disabled {
		return m
	}
	polled := r.Offered
	terminated := c.Values.Status == card.StatusTerminated
	if terminated {
		polled &= card.ChecksOf(card.CheckStatus)
	}
	for i := range r.Configs {
		config := &r.Configs[i]
		matches, lacks := r.Matches(config, c)
		for check := range polled.All() {
			if config.Intervals[check] == 0 || m.Intervals[check] != 0 {
				continue
			}
			m.Lacks |= lacks & polled
			if matches {
				m.Intervals[check], m.ConfigIDs[check] = config.Intervals[check], config.ID
			}
		}
	}
	if status := &m.Intervals[card.CheckStatus]; terminated && *status != 0 {
		*status = max(*status, terminatedInterval)
	}
	return m
}
