package managed

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"brine/internal/exit"
	"brine/internal/host/ports"
	"brine/internal/py/value"
	"brine/internal/wait"
	"brine/internal/wire/crypt"
	"brine/internal/wire/netconn"
	"brine/scenarios"
	"brine/sim/internal/deploy"
	"brine/sim/internal/proxy"
)

const firstClusterSeries = 3007

const peerPoll = 250 * time.Millisecond

// keyPatience is how long peers have to come to one shared key.
const keyPatience = 15 * time.Second

func (t *target) checkCluster(scenario *scenarios.Scenario) error {
	if scenario.Master.Cluster && (t.masterSalt == nil || t.masterSalt.Release.Major < firstClusterSeries) {
		return exit.Badf("master.cluster needs real Salt %d or later that brine starts; give --salt", firstClusterSeries)
	}
	return nil
}

func (d *deployment) clustered() bool { return d.order.Scenario.Master.Cluster }

// choosePoolPorts gives the peers one port for talking to each other, or if a fault is to come between them one each.
// A peer dials the others at the number of its own port, and there a proxy can listen that knows who is calling.
func (d *deployment) choosePoolPorts() error {
	const option = "cluster_pool_port"
	if known, err := d.askOptions(d.masterSalt, []string{option}); err != nil {
		return err
	} else if !slices.Contains(known.Master, option) {
		return d.claimFixedPoolPort()
	}
	for index := range d.order.Scenario.Master.Count {
		if index > 0 && !d.needsProxy(&deploy.Link{Peer: deploy.PeerCluster}) {
			d.poolPorts = append(d.poolPorts, d.poolPorts[0])
			continue
		}
		port, err := d.reservePort()
		if err != nil {
			return err
		}
		d.poolPorts = append(d.poolPorts, port)
	}
	return nil
}

// claimFixedPoolPort is for the first releases of 3007. Two of their clusters on one host would talk to each other.
func (d *deployment) claimFixedPoolPort() error {
	const number = 4520
	if d.needsProxy(&deploy.Link{Peer: deploy.PeerCluster}) {
		return exit.Badf("a partition needs the option cluster_pool_port, which Salt %s lacks", d.masterSalt.Release)
	}
	port, err := ports.Claim(number)
	if err != nil {
		return fmt.Errorf("the peers of Salt %s always use port %d, so one such cluster can run at a time: %w", d.masterSalt.Release, number, err)
	}
	d.onStop(port.Release)
	d.poolPorts = slices.Repeat([]int{number}, d.order.Scenario.Master.Count)
	return nil
}

// joinCluster makes a master a peer. The shared folders are links, since Salt moves a path that is outside root_dir into it.
func (d *deployment) joinCluster(m *master, options *value.Map) error {
	root, own := m.daemon.Root, d.poolPorts[m.Index]
	m.pkiDir = filepath.Join(root.Dir, "cluster")
	for _, link := range []string{m.pkiDir, root.CacheDir()} {
		shared := filepath.Join(d.dir, "shared", filepath.Base(link))
		if err := errors.Join(os.MkdirAll(shared, 0o700), os.Symlink(shared, link)); err != nil {
			return err
		}
	}
	var peers []string
	for index, port := range d.poolPorts {
		if host := loopback(0, index); index != m.Index {
			if peers = append(peers, host); port == own {
				continue
			}
			link := &deploy.Link{Peer: deploy.PeerCluster, Master: m.Index, To: index}
			between := proxy.Port{Front: net.JoinHostPort(host, strconv.Itoa(own)), Back: net.JoinHostPort(host, strconv.Itoa(port))}
			if err := d.startProxy(link, proxy.Options{Opaque: true, Request: between}); err != nil {
				return err
			}
		}
	}
	// Peers know each other by their ids, and dial those.
	options.Set("id", m.Address.Host).Set("cluster_id", "brine").Set("cluster_peers", peers).Set("cluster_pki_dir", m.pkiDir).Set("cluster_pool_port", own)
	return nil
}

// awaitOpening holds the next peer back, since those that start at once each make the cluster's keys.
// It cannot wait for more, as the first needs the others to become ready. A peer that fails to start ends ctx.
func (m *master) awaitOpening(ctx context.Context) {
	for again := true; again && m.Opened(ctx) != nil; {
		again = wait.For(ctx, peerPoll) == nil
	}
}

// balance deals connections to the peers in turn, and passes over one that refuses, as a balancer with checks of health does.
func (d *deployment) balance() netconn.Dial {
	turns := map[string]*atomic.Int64{}
	for _, port := range []int{d.masters[0].Address.RetPort, d.masters[0].Address.PublishPort} {
		turns[strconv.Itoa(port)] = new(atomic.Int64)
	}
	return func(ctx context.Context, network, address string) (conn net.Conn, err error) {
		_, port, _ := net.SplitHostPort(address)
		first := int(turns[port].Add(1))
		for i := range d.masters {
			peer := d.masters[(first+i)%len(d.masters)]
			if conn, err = netconn.Dial(nil).Open(ctx, network, net.JoinHostPort(peer.Address.Host, port)); err == nil {
				break
			}
		}
		return conn, err
	}
}

// askSharedKeys signs in at each peer that is up, until they agree or have had time to.
func (d *deployment) askSharedKeys() (map[int]string, error) {
	const id = "brine-auditor"
	ctx, cancel := context.WithTimeout(context.Background(), 2*keyPatience)
	defer cancel()
	key, err := crypt.GenerateKey()
	if err == nil {
		err = d.Admit(ctx, map[string]string{id: key.Public().PEM()})
	}
	for began := time.Now(); err == nil; err = wait.For(ctx, time.Second) {
		secrets, distinct := map[int]string{}, map[string]bool{}
		for _, m := range d.masters {
			if !m.daemon.Running() {
				continue
			}
			session := m.Guest(id, key)
			if err := session.SignIn(ctx); err != nil {
				return nil, fmt.Errorf("signing in at %s: %w", m.daemon.Name, err)
			}
			secrets[m.Index], distinct[session.SharedSecret()] = session.SharedSecret(), true
		}
		if len(distinct) < 2 || time.Since(began) > keyPatience {
			return secrets, nil
		}
	}
	return nil, err
}
