package policy

import (
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
)

// Preview works out what a config would do, account by account.
type Preview struct {
	draft  *pb.PollingConfig
	config Config
	all    []*pb.PollingConfig
	result *pb.PollingConfigPreview
	checks [card.NumChecks]*pb.PollingConfigPreview_Check
	// offered holds the checks of the accounts that the config is for.
	offered card.Checks
}

// NewPreview starts one for a draft, which is among all the configs.
func NewPreview(draft *pb.PollingConfig, all []*pb.PollingConfig) *Preview {
	p := &Preview{draft: draft, config: NewConfig(draft), all: all, result: &pb.PollingConfigPreview{}}
	for check := range p.config.sets().All() {
		p.checks[check] = &pb.PollingConfigPreview_Check{Check: check.Proto()}
		p.result.Checks = append(p.result.Checks, p.checks[check])
	}
	return p
}

func (c *Config) sets() (checks card.Checks) {
	for check, interval := range c.Intervals {
		if interval > 0 {
			checks.Add(card.Check(check))
		}
	}
	return checks
}

// Add takes in an account's cards, and its rules without and with the draft.
func (p *Preview) Add(before, after *Rules, cohorts []Cohort, now time.Time) {
	was, would := before.Capacity(cohorts, now), after.Capacity(cohorts, now)
	covered := p.draft.GetAccount() == "" || p.draft.GetAccount() == after.Account
	if covered || !proto.Equal(was, would) {
		p.result.Accounts = append(p.result.Accounts, &pb.PollingConfigPreview_Account{Account: after.Account, Before: was, After: would})
	}
	if !covered {
		return
	}
	p.offered |= after.Offered
	for i := range cohorts {
		like, cards := &cohorts[i].Like, cohorts[i].Cards
		if matches, _ := after.Matches(&p.config, like); !matches {
			continue
		}
		p.result.MatchedCards += cards
		for check, winner := range after.Match(like).ConfigIDs {
			switch tally := p.checks[check]; {
			case tally == nil || winner == 0:
			case winner == p.config.ID:
				tally.Wins += cards
			default:
				if tally.Overridden += cards; !slices.Contains(tally.OverriddenBy, winner) {
					tally.OverriddenBy = append(tally.OverriddenBy, winner)
				}
			}
		}
	}
}

// Result is the preview of the accounts added.
func (p *Preview) Result() *pb.PollingConfigPreview {
	p.result.NeverApplies = p.neverApplies()
	return p.result
}

func (p *Preview) neverApplies() string {
	sets := p.config.sets()
	switch {
	case p.draft.GetDisabled():
		return "it is disabled"
	case sets == 0:
		return "it sets no interval"
	case p.draft.GetAccount() != "" && sets&p.offered == 0:
		return "the account's connector offers none of its checks"
	case p.draft.GetAccount() != "" && p.config.Condition == pb.CardCondition_CARD_CONDITION_NOT_REAL_NAME && !p.offered.Has(card.CheckRealname):
		return "the account's carrier has no real-name verification, so all of its cards count as verified"
	}
	// The hardest case for the other configs is a card that is in no account or category but the draft's.
	rivals := &Rules{Offered: card.AllChecks}
	for _, other := range p.all {
		if !other.GetDisabled() && (other.GetAccount() == "" || other.GetAccount() == p.draft.GetAccount()) {
			rivals.Configs = append(rivals.Configs, NewConfig(other))
		}
	}
	slices.SortFunc(rivals.Configs, compareStrength)
	var winners []int32
	for status := card.StatusTestReady; status <= card.StatusTerminated; status++ {
		for _, verified := range []bool{false, true} {
			c := &card.Card{Profile: card.Profile{Category: p.config.Category}}
			c.Values.SetStatus(status)
			c.Values.SetRealname(verified)
			if matches, _ := rivals.Matches(&p.config, c); !matches {
				continue
			}
			ids := rivals.Match(c).ConfigIDs
			for check := range sets.All() {
				if ids[check] == p.config.ID {
					return ""
				}
				if ids[check] != 0 {
					winners = append(winners, ids[check])
				}
			}
		}
	}
	slices.Sort(winners)
	return fmt.Sprintf("stronger configs %v set all of its checks for every card that it could match", slices.Compact(winners))
}
