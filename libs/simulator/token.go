package simulator

import (
	"crypto/rand"
	"time"
)

const tokenLifetime = time.Hour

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

// login is the order of a login, which gets the current token while that lasts.
func (r *request) login(right bool, body func(token string, seconds int) any) order {
	if right && !time.Now().Before(r.sim.token.expires) {
		r.sim.token = token{value: "tok-" + rand.Text(), expires: time.Now().Add(tokenLifetime)}
	}
	t := r.sim.token
	return order{kind: Login, wrongLogin: !right, answer: func([]row) reply {
		return ok(body(t.value, int(time.Until(t.expires).Seconds())))
	}}
}

func (r *request) checkToken(given string) problem {
	if given != r.sim.token.value || !time.Now().Before(r.sim.token.expires) {
		return badToken
	}
	return ""
}

func (r *request) hasBasicAuth(userField, passwordField string) bool {
	user, password, _ := r.BasicAuth()
	return user == r.credential(userField) && password == r.credential(passwordField)
}
