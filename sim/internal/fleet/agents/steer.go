package agents

import (
	"errors"
	"fmt"

	"brine/internal/event"
	"brine/minion"
	"brine/sim/internal/fleet/swarm"
)

// steering is what a fault does to one member: an Act, or the start or end of its sabotage.
type steering struct {
	Minion    string
	Act       swarm.Act
	Sabotaged bool
}

// Steer returns once the member's agent has done it.
func (f *Fleet) Steer(id string, act swarm.Act) { f.tell(verbSteer, steering{Minion: id, Act: act}) }

// Sabotage keeps decide here, where one count of hits serves all the agents.
func (f *Fleet) Sabotage(id string, decide swarm.Saboteur) {
	f.saboteurs.Store(id, decide)
	f.tell(verbSabotage, steering{Minion: id, Sabotaged: decide != nil})
}

func (f *Fleet) tell(verb string, what steering) {
	r := f.owners[what.Minion]
	if _, err := askPatiently[nothing](f.life, f.conn, r.subject(verb), what); err != nil {
		r.lose(err)
	}
}

func (f *Fleet) decide(job event.Subject) (minion.Sabotage, error) {
	if decide, known := f.saboteurs.Load(job.Minion); known && decide.(swarm.Saboteur) != nil {
		return decide.(swarm.Saboteur)(job), nil
	}
	return minion.Behave, nil
}

func (s *share) holder(id string) (*swarm.Swarm, error) {
	if minions := s.minions.Load(); minions != nil && minions.Member(id) != nil {
		return minions, nil
	}
	return nil, errors.New("it has no minion " + id)
}

func (s *share) steer(what steering) (nothing, error) {
	minions, err := s.holder(what.Minion)
	if err == nil {
		minions.Steer(what.Minion, what.Act)
	}
	return nothing{}, err
}

func (s *share) sabotage(what steering) (nothing, error) {
	minions, err := s.holder(what.Minion)
	if err == nil {
		minions.Sabotage(what.Minion, map[bool]swarm.Saboteur{true: s.askSaboteur}[what.Sabotaged])
	}
	return nothing{}, err
}

func (s *share) askSaboteur(job event.Subject) minion.Sabotage {
	decided, err := askPatiently[minion.Sabotage](s.life, s.conn, s.subject(verbDecide), job)
	if err != nil {
		s.leave(fmt.Errorf("the run: %w", err))
	}
	return decided
}
