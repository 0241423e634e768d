package carrier

import (
	"errors"
	"time"
)

// Kind says what simpoll does about an error.
type Kind uint8

const (
	// Unavailable is a call that failed whole or got no answer, so a command may
	// still take effect. It counts toward the breaker. Any error that is not an
	// *Error is of this kind.
	Unavailable Kind = iota
	// Throttled cuts the account's rate, and is no failure of the card.
	Throttled
	// CredentialsRefused pauses the account once several cards have met it.
	CredentialsRefused
	// LoginRefused pauses the account at once.
	LoginRefused
	// Rejected is a working carrier's refusal of these cards or this command.
	Rejected
	// Final is a rejection that sending the command again cannot cure.
	Final
)

// Error is a carrier's refusal, in its own words. It must hold no secret.
type Error struct {
	Kind    Kind
	Code    string
	Message string
	// RetryAfter is how long a throttling carrier asked to be left alone.
	RetryAfter time.Duration
}

func (e *Error) Error() string {
	if e.Code == "" || e.Message == "" {
		return e.Code + e.Message
	}
	return e.Code + ": " + e.Message
}

// KindOf classifies an error that is not nil.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return Unavailable
}
