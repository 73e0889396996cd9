package check

import (
	"slices"
	"time"

	"brine/internal/event"
)

// keyChangeTakes is how long after a fault asks for a new key a master may still seal jobs with the old one.
const keyChangeTakes = 2 * time.Second

// keyChanges are the times at which faults changed the masters' keys, and the sign-ins since the first.
type keyChanges struct {
	at      []time.Duration
	signIns map[string][]time.Duration
}

func (k *keyChanges) observe(e event.Event) {
	switch e := e.(type) {
	case *event.Rekeyed:
		k.at = append(k.at, e.At)
	case *event.SignedIn:
		if len(k.at) > 0 {
			k.signIns[e.Minion] = append(k.signIns[e.Minion], e.At)
		}
	}
}

// missed returns, for each key that came and went before a minion signed in, when jobs were sealed with it and when the minion
// found that it could not read them. A master gives out only its latest key, so no minion could.
func (k *keyChanges) missed(minion string) (sealed, rejected []span) {
	for i := 1; i < len(k.at); i++ {
		next, _ := slices.BinarySearch(k.signIns[minion], k.at[i-1])
		if signIns := k.signIns[minion][next:]; len(signIns) > 0 && signIns[0] > k.at[i] {
			sealed = append(sealed, span{k.at[i-1], min(k.at[i]+keyChangeTakes, signIns[0])})
			rejected = append(rejected, span{signIns[0], signIns[0] + deliveryTime})
		}
	}
	return sealed, rejected
}

const becauseKeyMissed = "a fault changed the key again before the minion could fetch the one that sealed the job"
