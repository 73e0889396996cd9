package swarm

import (
	"brine/internal/event"
	"brine/internal/py/value"
	"brine/minion"
)

// Act is something that a fault does to a member.
type Act int

// The acts, each as the method of Member of that name.
const (
	Stop Act = iota
	Start
	Freeze
	Thaw
)

// Steer does an act to the member with that id.
func (s *Swarm) Steer(id string, act Act) {
	switch member := s.Member(id); act {
	case Stop:
		member.Stop()
	case Start:
		member.Start()
	case Freeze:
		member.Freeze()
	case Thaw:
		member.Thaw()
	}
}

// Saboteur says what a member is to do with one of the run's jobs.
type Saboteur func(job event.Subject) minion.Sabotage

// Sabotage is that of Member. It spares the jobs that are not the run's, such as a caller's look for its job.
func (s *Swarm) Sabotage(id string, decide Saboteur) {
	if decide == nil {
		s.Member(id).Sabotage(nil)
		return
	}
	s.Member(id).Sabotage(func(job *value.Map) minion.Sabotage {
		if submission := s.config.Run.Submission(job); submission != 0 {
			return decide(event.Subject{Submission: submission, Minion: id, JID: job.Text("jid")})
		}
		return minion.Behave
	})
}
