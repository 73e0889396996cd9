package modules

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/minion/internal/highstate"
)

const lockPoll = 50 * time.Millisecond

// lockFile returns a lock, not yet taken, that holds between jobs and between
// processes, such as the daemon and `brine call`. It cannot outlive its process.
func (s *session) lockFile(name string) (*flock.Flock, error) {
	dir := s.host.Options().Text("cachedir")
	return flock.New(filepath.Join(dir, name)), os.MkdirAll(dir, 0o700)
}

// inTurn calls do while no other state run is under way. By the argument
// "queue", it waits for that or fails with highstate.Problems.
func (s *session) inTurn(a pycall.Args, do func() error) error {
	if a.Bool("concurrent") || s.stateRun != nil {
		return do()
	}
	queue := a.Get("queue")
	if queue == nil {
		queue = s.options().Get("state_queue")
	}
	lock, err := s.lockFile("state.lock")
	if err != nil {
		return err
	}
	if err = s.awaitTurn(lock, queue); err == nil {
		err = do()
	}
	return errors.Join(err, lock.Close())
}

// awaitTurn lets queued runs go in the order of their jids. A queue that is a number limits how many may be ahead.
func (s *session) awaitTurn(lock *flock.Flock, queue any) error {
	for {
		others, err := s.running("state.*")
		if err != nil {
			return err
		}
		ahead := slices.DeleteFunc(slices.Clone(others), func(record *value.Map) bool { return value.Str(record.Get("jid")) >= s.job.JID })
		limit, limited := queue.(int64)
		waits := value.Truthy(queue) && (!limited || int64(len(ahead)) < limit)
		if len(ahead) == 0 || !waits {
			if taken, err := lock.TryLock(); taken || err != nil {
				return err
			}
		}
		if !waits {
			return conflicts(others)
		}
		if err := sleep(s.ctx, lockPoll); err != nil {
			return err
		}
	}
}

func conflicts(others []*value.Map) highstate.Problems {
	if len(others) == 0 {
		return highstate.Problems{"Another state run is under way on this minion"}
	}
	var problems highstate.Problems
	for _, record := range others {
		jid := value.Str(record.Get("jid"))
		problems = append(problems, fmt.Sprintf(`The function "%v" is running as PID %v and was started at %s with jid %s`,
			record.Get("fun"), record.Get("pid"), jidTime(jid), jid))
	}
	return problems
}

func jidTime(jid string) string {
	const seconds, digits = "20060102150405", 20
	if len(jid) < digits {
		return ""
	}
	started, err := time.Parse(seconds, jid[:len(seconds)])
	if err != nil {
		return ""
	}
	return started.Format("2006, Jan 02 15:04:05.") + jid[len(seconds):digits]
}

func stateRunning(s *session, _ pycall.Args) (any, error) {
	others, err := s.running("state.*")
	if len(others) == 0 {
		return []any{}, err
	}
	return []string(conflicts(others)), err
}
