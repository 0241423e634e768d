package simulator

import "time"

type token struct {
	value   string
	expires time.Time
}

// ExpireToken ends the access token early, in the formats that have one.
func (s *Simulator) ExpireToken() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.token = token{}
}
