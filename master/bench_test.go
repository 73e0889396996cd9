package master_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"brine/internal/salt/realsalt/salttest"
	"brine/internal/wire/pack"
)

// BenchmarkRequests times whole exchanges over loopback, with requests sealed
// beforehand and replies left unopened. A clear ping is the cost of the wire alone.
func BenchmarkRequests(b *testing.B) {
	const fleet = 200
	s := newSite(b, "")
	salttest.WriteTree(b, filepath.Join(s.Dir, "pillar"), stateTree().Pillar)
	salttest.WriteTree(b, filepath.Join(s.Dir, "files"), stateTree().Files)
	s.start(b)
	var minions []*puppet
	for i := range fleet {
		minions = append(minions, s.join(b, fmt.Sprint("web", i)))
	}
	sealed := func(p *puppet, cmd string, pairs ...any) any {
		envelope, _ := p.envelope(cmd, pairs...)
		return envelope
	}
	returns := 0
	for _, c := range []struct {
		name string
		make func(p *puppet) any
	}{
		{"ping", func(*puppet) any { return clearEnvelope(M("cmd", "ping")) }},
		{"sign-in", func(p *puppet) any { return p.signInEnvelope() }},
		{"pillar", func(p *puppet) any { return sealed(p, "_pillar", "grains", M("os", "Debian")) }},
		{"file", func(p *puppet) any { return sealed(p, "_serve_file", "path", "site.sls", "saltenv", "base", "loc", 0) }},
		{"return", func(p *puppet) any {
			returns++
			return sealed(p, "_return", answer(fmt.Sprint(returns/fleet), true)...)
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			requests := make([][]byte, b.N)
			for i := range requests {
				requests[i] = must(pack.Encode(c.make(minions[i%fleet])))
			}
			ctx := patient(b)
			b.ResetTimer()
			for _, request := range requests {
				if reply := must(minions[0].line.Request(ctx, request)); len(reply) < 2+len(badLoad) {
					b.Fatalf("the reply is %q", reply)
				}
			}
		})
	}
}
