package planner

import "github.com/simpoll/simpoll/libs/card"

const (
	// commandShare is the commands' part of the priority share. Requests keep the rest.
	commandShare = 0.8
	// A single command or request may take its lane this many calls past its share.
	aheadSlack = 15
)

// shares divides an account's calls among its lanes. Each borrows what the others leave.
type shares struct {
	// urgent sets the command and priority lanes against the normal one, and commands the first against the second.
	urgent, commands split
	// sweep sets cards never checked against those due again.
	sweep split
}

// next picks the lane to claim from, and says whether another has work too.
func (s *shares) next(work *backlog) (lane card.Lane, contested, ok bool) {
	command, priority, normal := work.side(card.CommandLane), work.side(card.PriorityLane), work.side(card.NormalLane)
	urgent := side{due: command.due || priority.due, ahead: command.ahead || priority.ahead}
	switch {
	case !urgent.due && !normal.due:
		return 0, false, false
	case !s.urgent.firstsTurn(urgent, normal):
		return card.NormalLane, urgent.due, true
	case s.commands.firstsTurn(command, priority):
		return card.CommandLane, priority.due || normal.due, true
	}
	return card.PriorityLane, command.due || normal.due, true
}

// charge books a lane's calls.
func (s *shares) charge(lane card.Lane, calls, priorityShare float64) {
	s.urgent.charge(lane != card.NormalLane, calls, priorityShare)
	if lane != card.NormalLane {
		s.commands.charge(lane == card.CommandLane, calls, commandShare)
	}
}

// A split divides something between two sides.
type split struct {
	// lead is how far the first side is past its share.
	lead float64
	// contested says that both had work at the last turn.
	contested bool
}

type side struct{ due, ahead bool }

func (s *split) firstsTurn(first, second side) bool {
	if s.contested = first.due && second.due; !s.contested {
		return first.due
	}
	switch {
	case first.ahead == second.ahead:
		return s.lead <= 0
	case first.ahead:
		return s.lead <= aheadSlack
	}
	return s.lead <= -aheadSlack
}

// charge books a turn. A side that works alone pays off the other's debt, but runs up none of its own.
func (s *split) charge(first bool, amount, firstsShare float64) {
	if first {
		if s.lead += amount * (1 - firstsShare); !s.contested {
			s.lead = min(s.lead, 0)
		}
	} else if s.lead -= amount * firstsShare; !s.contested {
		s.lead = max(s.lead, 0)
	}
}
