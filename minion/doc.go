// Package minion is a Salt minion. One core serves two executors: the real one
// of `brine minion` and `brine call`, and that of the simulated minions, which
// loads a master as a real minion would and runs nothing.
package minion
