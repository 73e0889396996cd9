package master

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/bus"
	"brine/internal/salt/match"
	"brine/internal/salt/render"
	"brine/internal/salt/saltconf"
)

// reactorUser is the user of all that the reactor starts, as in Salt.
const reactorUser = "Reactor"

const maxReactionFile = 1 << 20

// trigger is one item of the option reactor.
type trigger struct {
	tags  string
	files []string
}

type reactorSettings struct {
	triggers []trigger
	// threads bounds the runners at work at once, and backlog those that wait.
	threads, backlog int
}

func readReactor(config *saltconf.Config) reactorSettings {
	s := reactorSettings{threads: config.IntBetween("reactor_worker_threads", 10, 1, mostRunners), backlog: config.IntBetween("reactor_worker_hwm", 10_000, 0, 1_000_000)}
	config.Ignore("reactor_refresh_interval")
	for _, item := range config.List("reactor") {
		entry, _ := item.(*value.Map)
		if entry.Len() != 1 {
			config.Failf("reactor", "takes a list of a tag each, with its files; %s is none", value.Repr(item))
			continue
		}
		tags := entry.Names()[0]
		s.triggers = append(s.triggers, trigger{tags, saltconf.FromMap(saltconf.Master, "", entry).Strings(tags)})
	}
	return s
}

// reactor reads the bus like any listener, and so sees what other programs fire too.
type reactor struct {
	*Master
	renderer *render.Renderer
	queue    chan invocation
}

func (m *Master) startReactor() error {
	s := m.settings.reactor
	if len(s.triggers) == 0 {
		return nil
	}
	listener, err := bus.Listen(m.ctx, m.events.Endpoint())
	if err != nil {
		return fmt.Errorf("reactor: %w", err)
	}
	m.atClose(listener.Close)
	r := &reactor{Master: m, renderer: render.New(), queue: make(chan invocation, s.backlog)}
	for range s.threads {
		m.background.Go(func() {
			for i := range r.queue {
				m.invoke(m.ctx, i)
			}
		})
	}
	m.background.Go(func() {
		defer close(r.queue)
		for {
			fired, err := listener.Next()
			if err == nil {
				r.take(fired)
			} else if !errors.Is(err, bus.ErrUndecodable) {
				m.report("The reactor has stopped", cmp.Or(m.ctx.Err(), err))
				return
			}
		}
	})
	return nil
}

func (r *reactor) take(fired bus.Event) {
	// What the reactor set off itself could otherwise set it off for ever.
	if fired.Data.Text("user") == reactorUser {
		return
	}
	for _, t := range r.settings.reactor.triggers {
		for i := 0; i < len(t.files) && match.Glob(t.tags, fired.Tag); i++ {
			r.report("Cannot react with "+t.files[i], r.react(t.files[i], fired))
		}
	}
}

func (r *reactor) read(path string) (string, error) {
	name, served := strings.CutPrefix(path, "salt://")
	if !served && filepath.IsAbs(path) {
		return saltyaml.ReadText(path)
	}
	text, err := r.settings.files.Roots.ReadFile("base", name, maxReactionFile)
	return string(text), err
}

func (r *reactor) react(path string, fired bus.Event) error {
	text, err := r.read(path)
	if err != nil {
		return err
	}
	rendered, err := r.renderer.Data(r.ctx, render.Host{}, render.File{Text: text, Saltenv: "base", Vars: value.NewMap("tag", fired.Tag, "data", fired.Data), Load: r.read})
	reactions, _ := rendered.(*value.Map)
	for name := range reactions.Named() {
		for call := range reactions.Map(name).Named() {
			low := value.NewMap()
			for _, item := range reactions.Map(name).List(call) {
				option, _ := item.(*value.Map)
				low.Update(option)
			}
			err = errors.Join(err, r.start(call, low))
		}
	}
	return err
}

// start takes a reaction's arguments under "args", or in the older form.
func (r *reactor) start(call string, low *value.Map) error {
	kind, function, _ := strings.Cut(call, ".")
	args, kwargs := []any{}, value.NewMap().Update(low.Map("args"))
	for _, item := range low.List("args") {
		if keyword, ok := item.(*value.Map); ok {
			kwargs.Update(keyword)
		} else {
			args = append(args, item)
		}
	}
	switch kind {
	case "local", "cmd":
		arg := saltyaml.JoinArgs(append(args, low.List("arg")...), kwargs.Update(low.Map("kwarg")))
		j, err := readJob(value.NewMap("fun", function, "arg", arg, "tgt", low.Get("tgt"), "tgt_type", low.Text("tgt_type"), "ret", low.Text("ret")))
		if j.user = reactorUser; err == nil && r.banned(j) {
			err = errors.New("publisher_acl_blacklist forbids " + function)
		} else if err == nil {
			_, err = r.publish(j)
		}
		return err
	case runner, wheel:
		if !low.Has("args") {
			kwargs = low
		}
		return r.enqueue(r.ctx, invocation{kind: kind, function: function, user: reactorUser, jid: r.nextJID(), args: args, kwargs: kwargs})
	}
	return fmt.Errorf("%s is not supported: a reaction is local, runner or wheel", call)
}

// enqueue waits for room, while events gather on the bus.
func (r *reactor) enqueue(ctx context.Context, i invocation) error {
	if r.quirks[dropQueuedReactions] && len(r.queue) == cap(r.queue) {
		return nil
	}
	select {
	case r.queue <- i:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
