package master_test

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"path/filepath"
	"time"

	"brine/master"
	"brine/minion"
	"brine/scenarios"
)

// A master and a minion run in this process, and the master accepts the minion's key.
func ExampleStart() {
	dir, err := os.MkdirTemp("/tmp", "brine-") // short enough for Unix sockets
	panicOn(err)
	defer os.RemoveAll(dir)

	masterConfig, err := master.LoadConfig("", map[string]any{
		"root_dir": filepath.Join(dir, "master"), "interface": "127.0.0.1", "ret_port": 0, "publish_port": 0, "auto_accept": true,
	})
	panicOn(err)
	running, err := master.Start(master.Options{Config: masterConfig})
	panicOn(err)
	defer running.Close()

	minionConfig, err := minion.LoadConfig("", map[string]any{
		"root_dir": filepath.Join(dir, "minion"), "id": "web", "master": "127.0.0.1", "master_port": running.RequestAddr().(*net.TCPAddr).Port,
	})
	panicOn(err)
	ctx, stop := context.WithTimeout(context.Background(), 3*time.Minute)
	ended := make(chan error, 1)
	go func() { ended <- minion.Run(ctx, minion.Options{Config: minionConfig}) }()

	var accepted []string
	for ; len(accepted) == 0 && len(ended) == 0; time.Sleep(20 * time.Millisecond) {
		keys, err := master.CallKey(ctx, masterConfig, "key.list", new(scenarios.Map).Set("match", "accepted"))
		panicOn(err)
		accepted = keys.(*scenarios.Map).Strings("minions")
	}
	fmt.Println(accepted)
	stop()
	panicOn(<-ended)
	// Output: [web]
}

func panicOn(err error) {
	if err != nil {
		log.Panic(err)
	}
}
