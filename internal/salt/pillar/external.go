package pillar

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"syscall"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/saltconf"
	"brine/internal/suggest"
)

// external is one entry of ext_pillar.
type external struct {
	name  string
	fetch fetcher
}

// fetcher returns what an external pillar adds, or nil.
type fetcher func(b *build) (*value.Map, error)

// externalKinds gives each kind's one parameter, and how to set it up from that.
var externalKinds = map[string]struct {
	parameter string
	open      func(argument string) (fetcher, error)
}{
	"cmd_json":   {"command", jsonCommand},
	"cmd_yaml":   {"command", yamlCommand},
	"brine_gate": {"path", gate},
}

func readExternals(config *saltconf.Config) []external {
	var externals []external
	excluded := config.Strings("exclude_ext_pillar")
	for _, item := range config.List("ext_pillar") {
		entry, ok := item.(*value.Map)
		if !ok {
			config.Failf("ext_pillar", "expected entries of the form '- cmd_json: command'")
		}
		for name, argument := range entry.Named() {
			if slices.Contains(excluded, name) {
				continue
			}
			if fetch, err := openExternal(name, argument); err != nil {
				config.Failf("ext_pillar", "%w", err)
			} else {
				externals = append(externals, external{name, fetch})
			}
		}
	}
	return externals
}

func openExternal(name string, argument any) (fetcher, error) {
	kind, known := externalKinds[name]
	if !known {
		return nil, errors.New(suggest.Unknown("or unsupported external pillar", name, slices.Collect(maps.Keys(externalKinds))))
	}
	if list, ok := argument.([]any); ok && len(list) == 1 {
		argument = list[0]
	} else if named, ok := argument.(*value.Map); ok && named.Len() == 1 {
		argument = named.Get(kind.parameter)
	}
	text, _ := argument.(string)
	if text == "" {
		return nil, fmt.Errorf("%s takes one %s", name, kind.parameter)
	}
	return kind.open(text)
}

func (b *build) addExternals(data *value.Map) *value.Map {
	data = b.merge(data, b.override())
	for _, source := range b.externals {
		more, err := source.fetch(b)
		if err != nil {
			b.failf("Failed to load ext_pillar %s: %v", source.name, err)
		}
		data = b.merge(data, more)
	}
	return data
}

// gate lets a run delay renders. It sends the minion's id to a Unix socket and
// waits for the other end to close. With nobody there, the render goes on.
func gate(path string) (fetcher, error) {
	return func(b *build) (*value.Map, error) {
		if conn := dialGate(b.ctx, path); conn != nil {
			defer conn.Close()
			defer context.AfterFunc(b.ctx, func() { conn.Close() })()
			if _, err := io.WriteString(conn, b.request.ID+"\n"); err == nil {
				_, _ = io.Copy(io.Discard, conn)
			}
		}
		return nil, b.ctx.Err()
	}, nil
}

// dialGate waits out a full backlog, as a blocking connect would.
func dialGate(ctx context.Context, path string) net.Conn {
	const pause, tries = 10 * time.Millisecond, 1000
	for range tries {
		conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
		if !errors.Is(err, syscall.EAGAIN) {
			return conn
		}
		time.Sleep(pause)
	}
	return nil
}
