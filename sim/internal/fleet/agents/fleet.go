package agents

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"brine/internal/event"
	"brine/internal/salt/trace"
	"brine/internal/wait"
	"brine/internal/wire/netconn"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/fleet/swarm"
	"brine/sim/internal/marker"
	"brine/sim/internal/workload"
)

// briefly is how long tidying up may wait for what may be gone.
const briefly = 3 * time.Second

// Config is what a run gives its agents' fleet.
type Config struct {
	Terms
	Scenario *scenarios.Scenario
	Flags    Flags
	Run      marker.Run
	// Dir is the run's folder.
	Dir     string
	Merger  *Merger
	Notices io.Writer
	// Abort is called if an agent is lost or cannot take its share.
	Abort context.CancelCauseFunc
}

// Fleet is the run's end: simulated minions that live in agents.
type Fleet struct {
	Config
	*broker
	server *embedded

	// life ends at the first loss, or once the agents' records are all in.
	life context.Context
	end  context.CancelFunc

	assignment assignment
	admit      func(context.Context, map[string]string) error
	dial       netconn.Dial
	owners     map[string]*remote
	remotes    []*remote
	traces     []byte
	// saboteurs has a swarm.Saboteur by id.
	saboteurs sync.Map

	mu       sync.Mutex
	keys     map[string]string
	admitted bool
	// joined counts the newcomers of each group.
	joined map[scenarios.GroupName]int
}

// Open starts or reaches the NATS server. It offers nothing yet. On success the caller must call Close.
// Admit is given all the public keys at once, if the master needs them. Dial leads to masters on this host.
func Open(ctx context.Context, config Config, repertoires map[string]trace.Repertoire, admit func(context.Context, map[string]string) error, dial netconn.Dial) (_ *Fleet, err error) {
	f := &Fleet{Config: config, admit: admit, dial: dial, owners: map[string]*remote{}, keys: map[string]string{}, joined: map[scenarios.GroupName]int{}}
	if f.traces, err = packTraces(repertoires); err != nil {
		return nil, err
	}
	url, options := f.Flags.URL, f.Flags.options()
	if url == "" {
		if f.server, err = startEmbedded(f.Flags, f.Dir); err != nil {
			return nil, err
		}
		url, options = "nats://"+f.server.Addr().String(), []nats.Option{nats.InProcessServer(f.server.Server), nats.Token(os.Getenv(tokenVariable))}
	}
	f.life, f.end = context.WithCancel(context.Background())
	opened := make(chan struct{})
	defer close(opened)
	f.broker, err = connect(ctx, url, func(err error) {
		<-opened
		f.lose("the link to the agents", err)
	}, options...)
	if err == nil {
		err = f.assign()
	}
	if err != nil {
		f.disconnect()
		return nil, err
	}
	fmt.Fprintf(f.Notices, "note: this run takes %d of 'brine agent' at %s\n", f.Flags.Count, url)
	return f, nil
}

// shareOf returns the members of a group that one agent runs.
func shareOf(group scenarios.Group, index, agents int) (first, count int) {
	first = group.Count * index / agents
	return first, group.Count*(index+1)/agents - first
}

// assign divides the simulated groups.
func (f *Fleet) assign() error {
	f.assignment = assignment{Terms: f.Terms, Scenario: f.Scenario.YAML(), Agents: f.Flags.Count, TraceBytes: len(f.traces)}
	if f.Offer.TakesAgentsDirectly() {
		simulated := slices.IndexFunc(f.Scenario.Minions, func(g scenarios.Group) bool { return !g.Real() })
		f.assignment.Direct = f.Routes[f.Scenario.Minions[simulated].Name][0].Host
	}
	for index := range f.Flags.Count {
		r := &remote{fleet: f, offer: offer{f.Run, index}}
		f.remotes = append(f.remotes, r)
		for _, group := range f.Scenario.Minions {
			first, count := shareOf(group, index, f.Flags.Count)
			for i := first; i < first+count && !group.Real(); i++ {
				f.owners[group.ID(i)] = r
			}
		}
	}
	return f.assignment.fitsIn(f.conn)
}

func (f *Fleet) masterAddresses() map[string]bool {
	addresses := map[string]bool{}
	for _, group := range f.Terms.Swarm(f.Scenario.Minions, f.Run, event.Recorder{}, nil).Groups {
		for _, master := range group.Masters {
			for _, port := range []int{master.RetPort, master.PublishPort} {
				addresses[net.JoinHostPort(master.Host, strconv.Itoa(port))] = true
			}
		}
	}
	return addresses
}

// Start offers the shares, and returns once every minion is ready and the history says so.
func (f *Fleet) Start(ctx context.Context) error {
	for _, r := range f.remotes {
		if err := f.offerShare(ctx, r); err != nil {
			return fmt.Errorf("offering a share to the agents: %w", err)
		}
	}
	for up := 0; up < len(f.remotes); {
		if err := wait.For(ctx, pollEvery); err != nil {
			return fmt.Errorf("%s: %w", f.whereItStands(), err)
		}
		if keys := f.keysIfComplete(); keys != nil {
			if err := f.admit(ctx, keys); err != nil {
				return err
			}
			f.mu.Lock()
			f.admitted = true
			f.mu.Unlock()
		}
		up = 0
		for _, r := range f.remotes {
			if latest, _ := r.latest(); latest.Up {
				up++
			}
		}
	}
	return f.catchUp(ctx)
}

func (f *Fleet) offerShare(ctx context.Context, r *remote) error {
	records, err := f.stream.CreateConsumer(ctx, jetstream.ConsumerConfig{FilterSubject: r.recordsQueue(), AckPolicy: jetstream.AckExplicitPolicy, InactiveThreshold: time.Minute})
	if err != nil {
		return err
	}
	consuming, err := records.Consume(r.takeBatch, jetstream.PullMaxMessages(32))
	if err != nil {
		return err
	}
	context.AfterFunc(f.life, consuming.Stop)
	r.offeredAt = f.Merger.Local.Now()
	if err := errors.Join(
		answer(f.conn, r.subject(verbJoin), r.join), answer(f.conn, r.subject(verbTraces), f.traceFrom),
		answer(f.conn, r.subject(verbDecide), f.decide), answer(f.conn, r.subject(verbAdmit), f.admitNewcomer),
	); err != nil {
		return err
	}
	data, err := json.Marshal(r.offer)
	if err == nil {
		_, err = f.queues.Publish(ctx, offersQueue+string(f.Run), data)
	}
	return err
}

// admitNewcomer is only for a master that brine started, since no other takes the workload join.
func (f *Fleet) admitNewcomer(keys map[string]string) (nothing, error) {
	for id := range keys {
		if !f.Offer.Private || id != filepath.Base(id) {
			return nothing{}, fmt.Errorf("the run takes no key for %q", id)
		}
	}
	return nothing{}, f.admit(f.life, keys)
}

// keysIfComplete hands the keys over once.
func (f *Fleet) keysIfComplete() (keys map[string]string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.keys) == len(f.owners) {
		keys, f.keys = f.keys, map[string]string{}
	}
	return keys
}

func (f *Fleet) whereItStands() string {
	came, obstacle := 0, ""
	for _, r := range f.remotes {
		if latest, joined := r.latest(); joined {
			came++
			if latest.Obstacle != "" {
				obstacle = "; the last obstacle: " + latest.Obstacle
			}
		}
	}
	return fmt.Sprintf("%d of %d agents came, and %d of %d simulated minions came up%s", came, len(f.remotes), f.Progress().Ready, len(f.owners), obstacle)
}

// Progress sums the agents'.
func (f *Fleet) Progress() swarm.Progress {
	progress := swarm.Progress{Planned: len(f.owners)}
	for _, r := range f.remotes {
		latest, _ := r.latest()
		progress.Keyed, progress.Ready = progress.Keyed+latest.Keyed, progress.Ready+latest.Ready
		progress.Unsettled += latest.Unsettled
	}
	return progress
}

// catchUp waits until the history has all that the agents have recorded so far.
func (f *Fleet) catchUp(ctx context.Context) error {
	for now := f.Merger.Local.Now(); !f.Merger.completeTo(now); {
		if err := wait.For(ctx, pollEvery); err != nil {
			return err
		}
	}
	return nil
}

// Send has a submission's minion carry it out, as the driver of that workload would here.
func (f *Fleet) Send(ctx context.Context, index int, s *workload.Submission) workload.Ending {
	o := order{Workload: index, Turn: s.Turn, Submission: s.Submission, Minion: s.Minion}
	if o.Minion == "" {
		o.Minion, o.Newcomer = f.nextToJoin(f.Scenario.Workloads[index].Minions)
	}
	r := f.owners[o.Minion]
	ending, err := ask[workload.Ending](ctx, f.conn, r.subject(verbSend), o)
	if err == nil {
		return ending
	}
	if ctx.Err() == nil {
		r.lose(err)
	}
	return workload.Ending{Outcome: history.Interrupted, Problem: err.Error()}
}

// nextToJoin numbers a newcomer as one process would, and names the member beside which it is to live.
func (f *Fleet) nextToJoin(name scenarios.GroupName) (beside string, index int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	group := f.Scenario.Groups(name)[0]
	index = group.Count + f.joined[name]
	f.joined[name]++
	return group.ID(index % group.Count), index
}

// Collect waits for what the agents' workloads do once the load is over.
func (f *Fleet) Collect(ctx context.Context) error {
	return f.askAll(ctx, verbCollect)
}

func (f *Fleet) askAll(ctx context.Context, verb string) error {
	var asking errgroup.Group
	for _, r := range f.remotes {
		if _, joined := r.latest(); joined {
			asking.Go(func() error {
				_, err := ask[nothing](ctx, f.conn, r.subject(verb), nothing{})
				if err != nil && ctx.Err() == nil {
					r.lose(err)
				}
				return err
			})
		}
	}
	return asking.Wait()
}

// Close ends the agents' minions, completes the history, and frees the agents for another run.
func (f *Fleet) Close() {
	defer f.disconnect()
	stopping, cancel := context.WithTimeout(f.life, 4*patience)
	defer cancel()
	if err := errors.Join(f.askAll(stopping, verbStop), f.catchUp(stopping)); err != nil {
		f.lose("the agents", fmt.Errorf("they did not stop: %w", err))
	}
	f.end()
	if f.Merger.LostAt() != 0 {
		// The others' minions should stop before their keys are taken away.
		brief, cancel := context.WithTimeout(context.Background(), briefly)
		defer cancel()
		_ = f.askAll(brief, verbStop)
	}
	for _, r := range f.remotes {
		r.finish()
	}
	f.Merger.dismiss()
}

// disconnect leaves nothing of the run on the server.
func (f *Fleet) disconnect() {
	f.end()
	if f.broker != nil {
		ctx, cancel := context.WithTimeout(context.Background(), briefly)
		defer cancel()
		for _, subject := range []string{offersQueue + string(f.Run), recordsQueues(f.Run) + "*"} {
			// What cannot be purged expires, and agents pass over an offer that nobody stands behind.
			_ = f.stream.Purge(ctx, jetstream.WithPurgeSubject(subject))
		}
		f.conn.Close()
	}
	if f.server != nil {
		f.server.stop()
	}
}

func (f *Fleet) lose(who string, reason error) {
	if f.life.Err() == nil {
		f.Merger.lose(who, reason.Error())
		f.end()
		f.Abort(fmt.Errorf("%s was lost: %w", who, reason))
	}
}
