package fault

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"brine/internal/event"
	"brine/internal/host/proc"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/deploy"
)

// command is a fault of the user's own.
type command struct {
	Start   string        `yaml:"start" required:"" doc:"A shell command to run as the window starts. What it leaves running is ended with the window."`
	End     string        `yaml:"end" doc:"One that undoes it, run as the window ends, even if the run is interrupted."`
	Timeout time.Duration `yaml:"timeout" min:"1s" max:"1h" doc:"How long each may take."`
	Outage  bool          `yaml:"outage" doc:"Declares that it cuts minions off from the masters, so that jobs sent meanwhile are not owed."`
}

func newCommand() any { return &command{Timeout: time.Minute} }

// Commands lists what it runs.
func (f *command) Commands() []string { return []string{f.Start, f.End} }

// Needs accepts every target: what the command does is the user's choice.
func (*command) Needs(*scenarios.Scenario) deploy.Needs { return deploy.Needs{} }

func (f *command) Inject(ctx context.Context, env *Env) error {
	if f.Outage {
		for master := range env.Deployment.Masters() {
			env.OutageStarted(event.OutageStarted{Subject: event.Subject{Master: master}})
		}
		defer env.OutageEnded()
	}
	stop, err := f.run(env, "start", f.Start)
	defer stop()
	if err == nil {
		env.Hit(event.FaultHit{Detail: "command"})
		<-ctx.Done()
	}
	// A start that failed may have got half way.
	stop, undone := f.run(env, "end", cmp.Or(f.End, ":"))
	stop()
	return cmp.Or(err, undone)
}

// run waits for the shell. Stop ends whatever that left behind.
func (f *command) run(env *Env, key, script string) (stop func(), _ error) {
	log := filepath.Join(env.Dir, "logs", "fault-"+env.Name+".log")
	if err := os.MkdirAll(filepath.Dir(log), 0o755); err != nil {
		return func() {}, err
	}
	tree, err := proc.Start(proc.Spec{Argv: []string{"sh", "-ec", script}, Env: surroundings(env), Log: log})
	if err != nil {
		return func() {}, err
	}
	select {
	case <-tree.Done():
		if status := tree.Exit(); status.Code != 0 {
			err = fmt.Errorf("its %s ended with %w: %s", key, status, proc.Tail(log, 5))
		}
	case <-time.After(f.Timeout):
		err = fmt.Errorf("its %s did not end within %v; put what is to go on in the background", key, f.Timeout)
	}
	return tree.Kill, err
}

// surroundings tell a command where the daemons are, one to a line.
func surroundings(env *Env) []string {
	dir, _ := filepath.Abs(env.Dir)
	variables := []string{"BRINE_RUN_DIR=" + dir}
	for _, role := range []history.Role{history.RoleMaster, history.RoleMinion} {
		var dirs, pids []string
		for _, d := range (deploy.DaemonScope{Role: role}).In(env.Deployment) {
			dirs = append(dirs, d.Root.Dir)
			if processes, _ := d.Processes(); len(processes) > 0 {
				pids = append(pids, strconv.Itoa(processes[0].PID))
			}
		}
		prefix := "BRINE_" + strings.ToUpper(string(role))
		variables = append(variables, prefix+"_DIRS="+strings.Join(dirs, "\n"), prefix+"_PIDS="+strings.Join(pids, "\n"))
	}
	return variables
}
