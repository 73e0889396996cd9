package core

import "brine/internal/py/value"

// Register lists a job that runs outside the daemon, as `brine call` does,
// among the minion's running jobs, until the returned function is called.
func (s *Store) Register(jid string, record *value.Map) (unregister func(), err error) {
	return func() { s.removeProc(jid) }, s.writeProc(jid, record, false)
}

// Others lists the jobs of all other processes that share the store.
func (s *Store) Others() ([]*value.Map, error) {
	return s.othersJobs(func(string) bool { return false })
}
