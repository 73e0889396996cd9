package keys

import (
	"errors"
	"io/fs"

	"brine/internal/wire/crypt"
)

// Policy decides about keys that nobody has accepted or rejected yet.
type Policy interface {
	// Rejects is asked first, and wins.
	Rejects(id string) bool
	Accepts(id string) bool
}

// Admit records the key that a minion offers at sign-in and returns its state.
func (s *Store) Admit(id, pem string, policy Policy) (State, error) {
	pem = crypt.CleanKey(pem)
	s.changing.Lock()
	defer s.changing.Unlock()
	state, known, err := s.find(id)
	switch {
	case err != nil:
		return "", err
	case state == Rejected:
		return Rejected, nil
	case state != "" && known != pem:
		return Denied, s.Write(Denied, id, pem)
	case state == Accepted:
		return Accepted, nil
	}
	next := Pending
	if policy.Rejects(id) {
		next = Rejected
	} else if policy.Accepts(id) {
		next = Accepted
	}
	switch state {
	case next:
		return next, nil
	case Pending:
		return next, s.move(id, Pending, next)
	}
	return next, s.Write(next, id, pem)
}

// Replace makes pem the accepted key of id, whatever key it had before.
func (s *Store) Replace(id, pem string) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	if state, known, err := s.find(id); err == nil && state == Accepted && known == crypt.CleanKey(pem) {
		return nil
	}
	if err := s.Write(Accepted, id, pem); err != nil {
		return err
	}
	return errors.Join(s.Remove(Pending, id), s.Remove(Rejected, id))
}

// Decide moves a key to the accepted or rejected state, where it takes the place of any other key of the id.
func (s *Store) Decide(id string, from, to State) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	err := s.move(id, from, to)
	for _, other := range []State{Pending, Accepted, Rejected} {
		if err == nil && other != to {
			err = s.Remove(other, id)
		}
	}
	return err
}

// Known reports whether id has a pending, accepted or rejected key.
func (s *Store) Known(id string) bool {
	state, _, _ := s.find(id)
	return state != ""
}

// find returns the key that holds id, or an empty state. It looks at the
// accepted folder twice, lest it miss a key that is being accepted just then.
func (s *Store) find(id string) (State, string, error) {
	for _, state := range []State{Rejected, Accepted, Pending, Accepted} {
		pem, err := s.Read(state, id)
		if !errors.Is(err, fs.ErrNotExist) {
			return state, crypt.CleanKey(pem), err
		}
	}
	return "", "", nil
}
