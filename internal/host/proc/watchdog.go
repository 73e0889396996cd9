package proc

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// watchdogName, as a process's first argument, makes this executable a watchdog.
const watchdogName = "brine-watchdog"

// The descriptors that Start hands to the watchdog.
const (
	lifelineFD = 3
	reportsFD  = 4
)

// startReport is the watchdog's first message. Its second is an Exit.
type startReport struct {
	PID   int
	Error string
}

// ServeWatchdog does not return if this process was started as a watchdog.
func ServeWatchdog() {
	if len(os.Args) > 1 && os.Args[0] == watchdogName {
		watch(os.Args[1:])
		// os.Exit would linger for a second under the race detector.
		syscall.Exit(0)
	}
}

func watch(argv []string) {
	syscall.CloseOnExec(lifelineFD)
	syscall.CloseOnExec(reportsFD)
	reports := json.NewEncoder(os.NewFile(reportsFD, "reports"))
	// Caught, not ignored, because the program would inherit an ignored signal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)

	program := exec.Command(argv[0], argv[1:]...)
	program.Stdout, program.Stderr = os.Stdout, os.Stderr
	program.SysProcAttr = programAttributes()
	err := adoptOrphans()
	if err == nil {
		err = program.Start()
	}
	if err != nil {
		_ = reports.Encode(startReport{Error: err.Error()})
		return
	}
	first := program.Process.Pid
	_ = reports.Encode(startReport{PID: first})

	go func() {
		_, _ = io.Copy(io.Discard, os.NewFile(lifelineFD, "lifeline"))
		// A process may fork while the tree is being listed, so go on until reap finds no child.
		for {
			signalTree(os.Getpid(), first, syscall.SIGKILL)
			time.Sleep(20 * time.Millisecond)
		}
	}()
	reap(first, reports)
	endUnadopted(first)
}

// reap collects children until there are none, and reports the end of the first.
func reap(first int, reports *json.Encoder) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return
		case pid == first && status.Signaled():
			_ = reports.Encode(Exit{Code: -1, Signal: status.Signal()})
		case pid == first:
			_ = reports.Encode(Exit{Code: status.ExitStatus()})
		}
	}
}
