// Package agents spreads a run's simulated minions over agents, through NATS.
//
// The run puts one offer for each share in a JetStream work queue. An agent takes one,
// asks for its assignment, and sends its records back through the same stream. The run
// polls each agent all the time, which measures its clock and its stalls, and tells up
// to which moment its records are in.
package agents

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"brine/internal/event"
	"brine/internal/exit"
	"brine/internal/version"
	"brine/internal/wire/netconn"
	"brine/internal/wire/transport"
	"brine/scenarios"
	"brine/sim/internal/deploy"
	"brine/sim/internal/fleet/swarm"
	"brine/sim/internal/marker"
)

// release must be the same at both ends, so the messages below need never stay compatible.
// Only offer, hello and outcome do, to tell of a mismatch.
func release() string { return version.String() }

const (
	pollEvery = 25 * time.Millisecond
	// patience is how long either end waits for the other to answer.
	patience = 15 * time.Second
	// maxChunk bounds a message of records or of tunnelled bytes.
	maxChunk = 256 << 10
)

const (
	streamName  = "brine"
	queued      = "brine.queue."
	offersQueue = queued + "offers."
)

// offer names one share of one run.
type offer struct {
	Run   marker.Run
	Index int
}

// What the two ends ask of each other, as the last word of a subject.
const (
	verbJoin     = "join"
	verbPoll     = "poll"
	verbSend     = "send"
	verbSteer    = "steer"
	verbSabotage = "sabotage"
	verbDecide   = "decide"
	verbAdmit    = "admit"
	verbTraces   = "traces"
	verbCollect  = "collect"
	verbStop     = "stop"
	verbDismiss  = "dismiss"
	verbToRun    = "to-run"
	verbToAgent  = "to-agent"
)

func (o offer) subject(verb string) string {
	return "brine.share." + string(o.Run) + "." + strconv.Itoa(o.Index) + "." + verb
}

func recordsQueues(run marker.Run) string { return queued + "records." + string(run) + "." }

func (o offer) recordsQueue() string { return recordsQueues(o.Run) + strconv.Itoa(o.Index) }

func (o offer) name() string { return "agent-" + strconv.Itoa(o.Index) }

// hello is an agent's request for its assignment.
type hello struct {
	Release, Host string
	// Master is the one host that the agent's own flags let it connect to.
	Master string
	Clock  time.Duration
}

// Terms are what every swarm of a run goes by, in the run's own process or in an agent.
type Terms struct {
	Seed      int64
	Offer     deploy.Offer
	Transport transport.Kind
	SSL       map[string]string
	// Routes has each group's way to its masters.
	Routes    map[string][]deploy.Route
	Quirks    []string
	AnswerAll bool
}

// Swarm describes the simulated ones among these groups.
func (t Terms) Swarm(groups []scenarios.Group, run marker.Run, recorder event.Recorder, dial netconn.Dial) swarm.Config {
	config := swarm.Config{
		Transport: t.Transport, SSL: t.SSL, Release: t.Offer.MinionRelease, Resilient: t.Offer.Resilient, Quirks: t.Quirks,
		OwnMaster: t.Offer.Has(deploy.Exclusive), OwnAddresses: t.Offer.Presence, AnswerAll: t.AnswerAll,
		Run: run, Seed: t.Seed, Recorder: recorder, Dial: dial,
	}
	for _, group := range slices.DeleteFunc(slices.Clone(groups), scenarios.Group.Real) {
		simulated := swarm.Group{Group: group}
		for _, route := range t.Routes[group.Name] {
			simulated.Masters, simulated.Proxied = append(simulated.Masters, swarm.Master(route.Address)), simulated.Proxied || route.Proxied
		}
		config.Groups = append(config.Groups, simulated)
	}
	return config
}

// assignment describes the whole fleet. An agent works out its share from it.
type assignment struct {
	Terms
	Scenario []byte
	// Direct is the host of a --master or --master-listen, to which agents connect by themselves. Otherwise they go through the run.
	Direct string
	Agents int
	// TraceBytes is the length of the learnt traces, which the agent asks for in pieces.
	TraceBytes int
}

type poll struct {
	// Admitted says that a master which brine did not start has been given the keys.
	Admitted bool
}

type status struct {
	Clock time.Duration
	// Records counts those made so far.
	Records                 int64
	Keyed, Ready, Unsettled int
	Up                      bool
	// Obstacle is why some minion has had to wait, and Failure why the share cannot come up.
	Obstacle, Failure string
}

// order has a member carry out a submission.
type order struct {
	Workload, Turn int
	Submission     int64
	Minion         string
	// Newcomer is the index of the member that a join adds.
	Newcomer int
}

// batch is a run of an agent's records, of which the first has the number First.
type batch struct {
	First   int64
	Records []json.RawMessage
}

// outcome is the reply to any request.
type outcome[T any] struct {
	Value   T
	Problem string `json:",omitempty"`
}

type nothing struct{}

var errGone = errors.New("it is no longer connected to NATS")

// ask makes a request, which only ctx bounds.
func ask[T any](ctx context.Context, conn *nats.Conn, subject string, question any) (T, error) {
	var answer outcome[T]
	data, err := json.Marshal(question)
	if err != nil {
		return answer.Value, err
	}
	reply, err := conn.RequestWithContext(ctx, subject, data)
	if err != nil {
		return answer.Value, explain(err)
	}
	if err := json.Unmarshal(reply.Data, &answer); err != nil {
		return answer.Value, fmt.Errorf("its answer does not decode: %w", err)
	}
	if answer.Problem != "" {
		return answer.Value, errors.New(answer.Problem)
	}
	return answer.Value, nil
}

// askPatiently is ask for what the other end answers at once.
func askPatiently[T any](ctx context.Context, conn *nats.Conn, subject string, question any) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return ask[T](ctx, conn, subject, question)
}

func explain(err error) error {
	switch {
	case errors.Is(err, nats.ErrNoResponders):
		return errGone
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, nats.ErrTimeout):
		return fmt.Errorf("it has not answered for %v", patience)
	}
	return err
}

// answer serves the requests on a subject, each on a goroutine of its own, until the connection closes.
func answer[Q, T any](conn *nats.Conn, subject string, serve func(Q) (T, error)) error {
	_, err := conn.Subscribe(subject, func(request *nats.Msg) {
		go func() {
			var question Q
			var reply outcome[T]
			err := json.Unmarshal(request.Data, &question)
			if err == nil {
				reply.Value, err = serve(question)
			}
			if err != nil {
				reply.Problem = err.Error()
			}
			// Whoever asked finds out about a reply that cannot be sent, by waiting for it.
			if data, err := json.Marshal(reply); err == nil {
				_ = request.Respond(data)
			}
		}()
	})
	return err
}

// fitsIn refuses an assignment that the server would not carry.
func (a *assignment) fitsIn(conn *nats.Conn) error {
	data, err := json.Marshal(outcome[*assignment]{Value: a})
	if err == nil && int64(len(data)) > conn.MaxPayload() {
		return exit.Badf("the scenario makes a message of %d bytes for each agent, and the NATS server's max_payload is %d", len(data), conn.MaxPayload())
	}
	return err
}
