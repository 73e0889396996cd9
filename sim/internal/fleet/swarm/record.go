package swarm

import (
	"brine/internal/event"
	"brine/internal/wire/channel"
	"brine/minion"
	"brine/sim/history"
	"brine/sim/internal/marker"
)

// record writes what a minion did to the run's history.
func (m *Member) record(step minion.Event) {
	about, problem, recorder := event.Subject{Master: step.Master, Minion: m.id}, "", m.group.swarm.config.Recorder
	if step.Err != nil {
		problem = step.Err.Error()
	}
	switch {
	case step.Publish != nil:
		m.recordJob(step, about, problem)
	case step.Stage == minion.Requested:
		request := &event.Requested{Subject: about, Command: step.Command, Part: event.PartOf(step.Path), Wait: step.Took}
		if step.Err != nil {
			request.Outcome = history.Unknown
		}
		recorder.Record(request)
	case step.Stage == minion.Scheduled:
		recorder.Record(&event.Scheduled{Subject: about, Period: step.Took})
	case step.Stage == minion.SignedIn:
		recorder.Record(&event.SignedIn{Subject: about, Outcome: okOr(history.Refused, step.Err == nil), Error: problem})
	case step.Stage == minion.Up:
		recorder.Record(&event.MinionUp{Subject: about})
	case step.Stage == minion.Down:
		recorder.Record(&event.MinionDown{Subject: about, Reason: problem})
	case step.Stage == minion.Undecodable:
		recorder.Record(&event.Undecodable{Subject: about, Error: problem})
	}
}

func (m *Member) recordJob(step minion.Event, about event.Subject, problem string) {
	s := m.group.swarm
	received := channel.Derive(step.Publish, s, s.config.Run.Received)
	// A caller's look for its job is no job of the run's, and is not under the minion's cap.
	if received.Submission == 0 && step.Publish.Load.Text("fun") == "saltutil.find_job" {
		return
	}
	about.Submission, about.JID = received.Submission, received.JID
	switch ours := min(about.Submission, 1); step.Stage {
	case minion.Received:
		received.Subject = about
		s.config.Recorder.Record(&received)
	case minion.Executed:
		s.unsettled.Add(ours)
		s.config.Recorder.Record(&event.Executed{Subject: about})
	case minion.Returned:
		s.config.Recorder.Record(&event.Returned{Subject: about, Outcome: okOr(history.Failed, step.Result.Success), Return: marker.Digest(step.Result.Return)})
	case minion.Acknowledged:
		s.config.Recorder.Record(&event.Acknowledged{Subject: about, Outcome: okOr(history.Unknown, step.Err == nil), Wait: step.Took, Error: problem})
		s.unsettled.Add(-ours)
	}
}

func okOr(otherwise history.Outcome, ok bool) history.Outcome {
	if ok {
		return history.OK
	}
	return otherwise
}
