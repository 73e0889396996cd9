package fault

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
)

// dice is a stream of a fault's seeded random numbers that many connections can share.
type dice struct {
	mu     sync.Mutex
	random *rand.Rand
}

func newDice(env *Env) *dice {
	return &dice{random: rand.New(rand.NewPCG(env.Random.Uint64(), env.Random.Uint64()))}
}

// roll returns a number from 0 up to 1.
func (d *dice) roll() float64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.random.Float64()
}

// lottery applies a scope's probability and its limit of hits.
type lottery struct {
	*dice
	probability float64
	limit       int64
	won         atomic.Int64
}

func (s messageScope) newLottery(env *Env) *lottery {
	return &lottery{dice: newDice(env), probability: float64(s.Probability), limit: int64(s.Hits)}
}

func (l *lottery) draw() bool {
	return l.roll() < l.probability && (l.limit == 0 || l.won.Add(1) <= l.limit)
}
