// This program is built as a module of its own, where it can use only brine's exported names.
package main

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"path/filepath"

	"brine/cmd/reexec"
	"brine/master"
	"brine/minion"
	"brine/scenarios"
	"brine/sim"
)

func main() {
	if os.Getenv("EMBEDDER_SERVES") != "" {
		reexec.Serve()
	}
	// Without Serve, a second start of this binary would end here.
	dir := os.Getenv("EMBEDDER_DIR")
	check(os.Mkdir(filepath.Join(dir, "started"), 0o700))

	var target sim.Target
	flag.StringVar(&target.Executable, "executable", "", "")
	flag.StringVar(&target.Salt, "salt", "", "")
	flag.Parse()
	if flag.Arg(0) == "master" {
		runDaemons(dir)
		return
	}
	scenario, err := scenarios.Parse("pings.yaml", []byte(flag.Arg(0)), sim.Kinds())
	check(err)
	judged, _, err := sim.Run(context.Background(), scenario, sim.Options{Target: target, Dir: filepath.Join(dir, "run")})
	check(err)
	fmt.Println(judged.Verdict)
}

// runDaemons has a master in this process take in a swarm and a simulated minion, and runs a function as a minion.
func runDaemons(dir string) {
	ctx := context.Background()
	config, err := master.LoadConfig("", map[string]any{
		"root_dir": dir, "interface": "127.0.0.1", "ret_port": 0, "publish_port": 0, "auto_accept": true, "transport": "tcp",
	})
	check(err)
	running, err := master.Start(master.Options{Config: config})
	check(err)
	defer running.Close()
	port := running.RequestAddr().(*net.TCPAddr).Port
	masters := []minion.Address{{Host: "127.0.0.1", RetPort: port}}

	lines, ready := io.Pipe()
	group := scenarios.Group{Count: 2, Grains: new(scenarios.Map).Set("role", "web")}
	go func() {
		check(sim.RunSwarm(ctx, sim.SwarmOptions{Group: group, IDPrefix: "sim-", Masters: masters, Transport: "tcp", Ready: ready}))
	}()
	bufio.NewScanner(lines).Scan()

	options, err := minion.LoadConfig("", map[string]any{"root_dir": dir, "id": "caller", "master": "127.0.0.1", "master_port": port, "transport": "tcp"})
	check(err)
	simulator, err := minion.NewSimulator(minion.SimulatorConfig{Options: options, Masters: masters})
	check(err)
	key, err := minion.NewKey()
	check(err)
	up := make(chan bool, 1)
	single := simulator.New("single", key, nil, func(event minion.Event) {
		if event.Stage == minion.Up && len(up) == 0 {
			up <- true
		}
	})
	go func() { check(single.Run(ctx)) }()
	<-up

	answer, err := minion.Call(ctx, options, minion.Invocation{Function: "test.ping"})
	check(err)
	keys, err := master.CallKey(ctx, config, "key.list_all", nil)
	check(err)
	fmt.Println(answer.Return, keys.(*scenarios.Map).Strings("minions"))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
