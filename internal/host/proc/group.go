package proc

import (
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// startInGroup stands in for a watchdog with a shell, which leads the program's process group and
// kills it once this process has died. An orphan that leaves the group is lost, as is the CPU time of any orphan.
func startInGroup(t *Tree, spec Spec) error {
	shell := exec.Command("/bin/sh", "-c", "trap '' HUP INT TERM; read line; kill -KILL 0")
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if file, ok := spec.Stderr.(*os.File); ok {
		shell.Stderr = file // for OpenStderr
	}
	if _, err := shell.StdinPipe(); err != nil {
		return err
	}
	if err := shell.Start(); err != nil {
		return err
	}
	endGroup := func() { _, _ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL), shell.Wait() }
	program := spec.command(spec.Argv...)
	program.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: shell.Process.Pid}
	if err := program.Start(); err != nil {
		endGroup()
		return err
	}
	t.pid, t.watchdog, t.reaper = program.Process.Pid, shell, program
	t.kill = sync.OnceFunc(func() {
		for left := true; left; time.Sleep(time.Millisecond) {
			_ = t.SignalAll(syscall.SIGKILL)
			processes, _ := t.Processes()
			left = len(processes) > 0
		}
		endGroup()
		<-t.done
		close(t.gone)
	})
	go func() {
		_ = program.Wait()
		t.exit.Code = program.ProcessState.ExitCode()
		if status, ok := program.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			t.exit.Signal = status.Signal()
		}
		close(t.done)
	}()
	return nil
}
