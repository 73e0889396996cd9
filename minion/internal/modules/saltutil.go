package modules

import (
	"fmt"
	"slices"
	"syscall"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/internal/salt/match"
	"brine/minion/internal/grains"
)

func saltutilModule() module {
	return module{
		"saltutil.find_job":       {"jid", "Return the record of a running job, or nothing.", saltutilFindJob},
		"saltutil.is_running":     {"fun", "List the running jobs whose function matches a glob.", saltutilIsRunning},
		"saltutil.kill_job":       {"jid", "End a job and the commands that it runs.", endJob(syscall.SIGKILL)},
		"saltutil.refresh_grains": {"refresh_pillar=True", "Gather the grains again.", saltutilRefreshGrains},
		"saltutil.refresh_pillar": {"wait=False, timeout=30, clean_cache=True", "Fetch the pillar again, and wait for it.", saltutilRefreshPillar},
		"saltutil.running":        {"", "List the running jobs.", saltutilRunning},
		"saltutil.term_job":       {"jid", "End a job, as kill_job does.", endJob(syscall.SIGTERM)},
	}
}

func (s *session) running(pattern string) ([]*value.Map, error) {
	records, err := s.host.Running()
	return slices.DeleteFunc(slices.Clone(records), func(record *value.Map) bool { return !match.Glob(pattern, value.Str(record.Get("fun"))) }), err
}

func saltutilRunning(s *session, a pycall.Args) (any, error) {
	return saltutilIsRunning(s, a.With("fun", "*"))
}

func saltutilIsRunning(s *session, a pycall.Args) (any, error) {
	records, err := s.running(a.Text("fun"))
	list := make([]any, len(records))
	for i, record := range records {
		list[i] = record
	}
	return list, err
}

func (s *session) findJob(jid string) (*value.Map, error) {
	records, err := s.host.Running()
	if at := slices.IndexFunc(records, func(record *value.Map) bool { return value.Str(record.Get("jid")) == jid }); at >= 0 {
		return records[at], err
	}
	return value.NewMap(), err
}

func saltutilFindJob(s *session, a pycall.Args) (any, error) { return s.findJob(a.Text("jid")) }

// endJob names signal in its answer as Salt does, although a job here is no process of its own.
func endJob(signal syscall.Signal) handler {
	return func(s *session, a pycall.Args) (any, error) {
		record, err := s.findJob(a.Text("jid"))
		if err != nil || !s.host.Kill(a.Text("jid")) {
			return "", err
		}
		return fmt.Sprintf("Signal %d sent to job %s at pid %v", signal, a.Text("jid"), record.Get("pid")), nil
	}
}

func saltutilRefreshPillar(s *session, _ pycall.Args) (any, error) {
	return true, s.host.RefreshPillar(s.ctx)
}

func saltutilRefreshGrains(s *session, a pycall.Args) (any, error) {
	fresh, err := grains.Collect(s.host.Options())
	if err != nil {
		return nil, pycall.Failf("%v", err)
	}
	s.host.SetGrains(fresh)
	if !a.Bool("refresh_pillar") {
		return true, nil
	}
	return saltutilRefreshPillar(s, a)
}
