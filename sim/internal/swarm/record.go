package swarm

import (
	"brine/internal/wire/channel"
	"brine/minion"
	"brine/sim/history"
	"brine/sim/internal/marker"
)

// record writes an event to the run's history.
func (m *Member) record(event minion.Event) {
	record, wanted := connectionRecord(event)
	if event.Publish != nil {
		record, wanted = m.jobRecord(event)
	}
	if !wanted {
		return
	}
	record.Minion, record.Master = m.id, event.Master
	if event.Err != nil {
		record.Text = event.Err.Error()
	}
	m.group.swarm.config.Recorder.Record(record)
}

func connectionRecord(event minion.Event) (history.Record, bool) {
	switch event.Stage {
	case minion.SignedIn:
		return history.Record{Kind: history.SignedIn, Outcome: okOr(history.Refused, event.Err == nil)}, true
	case minion.Up:
		return history.Record{Kind: history.MinionUp}, true
	case minion.Down:
		return history.Record{Kind: history.MinionDown}, true
	case minion.Undecodable:
		return history.Record{Kind: history.Undecodable}, true
	}
	return history.Record{}, false
}

func (m *Member) jobRecord(event minion.Event) (history.Record, bool) {
	s := m.group.swarm
	received := channel.Derive(event.Publish, s, s.config.Run.Received)
	// A caller's look for its job is no job of the run's, and is not under the minion's cap.
	if received.Submission == 0 && event.Publish.Load.Text("fun") == "saltutil.find_job" {
		return history.Record{}, false
	}
	record := history.Record{Submission: received.Submission, JID: received.JID}
	switch event.Stage {
	case minion.Received:
		record = received
	case minion.Executed:
		record.Kind = history.Executed
	case minion.Returned:
		record.Kind, record.Outcome, record.Return = history.Returned, okOr(history.Failed, event.Result.Success), marker.Digest(event.Result.Return)
	case minion.Acknowledged:
		record.Kind, record.Outcome, record.Took = history.Acknowledged, okOr(history.Unknown, event.Err == nil), event.Took
	}
	return record, true
}

func okOr(otherwise history.Outcome, ok bool) history.Outcome {
	if ok {
		return history.OK
	}
	return otherwise
}
