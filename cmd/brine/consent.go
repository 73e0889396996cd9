package main

import (
	"bufio"
	"fmt"
	"net/netip"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"brine/internal/exit"
	"brine/internal/safetext"
	"brine/scenarios"
)

// A load within both of these is one that any master in service can take.
const (
	modestMinions = 100
	modestPace    = 10
)

const allowLoadUsage = "put a large load on a --master that is not loopback, without asking"

// loadOf returns a scenario's minions, and the most submissions that it can start in a second or have going at once.
func loadOf(scenario *scenarios.Scenario) (minions int, pace float64) {
	for _, group := range scenario.Minions {
		minions += group.Count
	}
	for _, w := range scenario.Workloads {
		pace += float64(max(w.Rate, w.RampTo)) + float64(w.Burst)
		if w.Every > 0 {
			pace += float64(w.Burst) / w.Every.Seconds()
		}
		// A closed loop sends as fast as the master answers, so even one caller is no modest load.
		pace += float64(w.Concurrency) * (modestPace + 1)
	}
	return minions, pace
}

// confirmLoad asks before a large load goes to another host. The empty host is this one.
func confirmLoad(command *cobra.Command, allowed bool, host string, minions int, pace float64) error {
	if allowed || isLoopback(host) || (minions <= modestMinions && pace <= modestPace) {
		return nil
	}
	warning := fmt.Sprintf("%s is not this machine's loopback, and over %d minions or %d requests a second can slow a master that is in use. This load has %d minions.",
		host, modestMinions, modestPace, minions)
	if !consents(command, warning) {
		return exit.Badf("%s\nGive --allow-load to go on", warning)
	}
	return nil
}

// isLoopback looks up no name, so that nothing leaves the machine before the user agrees.
func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "" || strings.EqualFold(host, "localhost") || (err == nil && address.IsLoopback())
}

// consents asks on a terminal, and elsewhere takes the answer to be no.
func consents(command *cobra.Command, warning string) bool {
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stderr.Fd())) {
		return false
	}
	command.PrintErrf("%s\nGo on? [y/N] ", safetext.Block(warning))
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-command.Context().Done():
		return false
	}
}
