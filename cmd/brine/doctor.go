package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"brine/internal/host/cachedir"
	"brine/internal/host/machine"
	"brine/internal/host/proc"
	"brine/internal/host/sandbox"
	"brine/internal/safetext"
	"brine/internal/salt/pyspy"
	"brine/internal/salt/realsalt"
)

// diagnosis is one thing that the machine can do, or with a remedy one that it cannot.
type diagnosis struct{ subject, finding, remedy string }

func newDoctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Say what this machine can do, and how to mend what it lacks",
		Long:  "Say what this machine can do, and how to mend what it lacks. It installs and changes nothing.\nThe built-in master and minion need none of it, so a lack is no error.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx, out := command.Context(), tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', 0)
			all := append([]diagnosis{examineMachine(), examineOpenFiles(), examineCache()}, examinePythons(ctx)...)
			for _, d := range append(all, examineCompiler(), examineSandbox(ctx), examineProfiling()) {
				if d.remedy == "" {
					fmt.Fprintf(out, "ok\t%s\t%s\n", d.subject, safetext.Line(d.finding))
				} else {
					fmt.Fprintf(out, "LACKS\t%s\t%s\n\t\tTo mend it: %s\n", d.subject, safetext.Line(d.finding), d.remedy)
				}
			}
			return out.Flush()
		},
	}
}

func examineMachine() diagnosis {
	// A master of 3008 with its API and two real minions takes about this much.
	const leastMemory = 2 << 30
	d := diagnosis{subject: "machine", finding: fmt.Sprintf("%d cores and %s of memory", machine.Cores(), humanize.IBytes(uint64(machine.Memory())))}
	if quota := machine.Quota(); quota > 0 {
		d.finding += fmt.Sprintf("; a container limits it to the time of %.3g cores", quota)
	}
	switch {
	case !proc.Observable:
		d.finding, d.remedy = d.finding+"; without Linux, no process is sampled", "use a Linux machine or container for size, bench and the checks healthy and bounded"
	case machine.Cores() < 2 || machine.Memory() < leastMemory:
		d.remedy = "give it 2 cores and 2 GiB, or timing checks on real Salt will be inconclusive"
	}
	return d
}

func examineOpenFiles() diagnosis {
	// A simulated minion takes two connections, and a fleet of 2,000 is the least that the catalogue counts as large.
	const each, enough = 2, 4500
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // Go has raised the soft limit to the hard one.
	d := diagnosis{subject: "open files", finding: fmt.Sprintf("%d, with which a real master takes about %d minions", limit.Cur, limit.Cur/each/100*100)}
	if limit.Cur < enough {
		d.remedy = "raise the hard limit: ulimit -n 65536 as root, nofile in /etc/security/limits.conf, or --ulimit for a container"
	}
	return d
}

func examineCache() diagnosis {
	dir, err := cachedir.Dir()
	if err == nil {
		const writable = 2
		err = syscall.Access(dir, writable)
	}
	if err != nil {
		return diagnosis{"cache", err.Error(), "set " + cachedir.Variable + " to a folder that you can write to"}
	}
	return diagnosis{subject: "cache", finding: dir}
}

func examinePythons(ctx context.Context) (all []diagnosis) {
	for _, need := range []struct{ minor, releases string }{
		{"3.14", "3008"}, {"3.11", "3006.27 and 3007.15 on"}, {"3.10", "3006 and 3007 before those"}, {"3.9", "3005"}, {"3.8", "3001 to 3004"}, {"2.7", "3000 and older"},
	} {
		d := diagnosis{subject: "Python " + need.minor}
		switch path, installer := realsalt.LookForPython(ctx, need.minor); {
		case path != "":
			d.finding = fmt.Sprintf("for Salt %s: %s", need.releases, path)
		case installer != "":
			d.finding = fmt.Sprintf("for Salt %s: brine will install it with %s", need.releases, installer)
		default:
			d.finding, d.remedy = fmt.Sprintf("for Salt %s: there is none", need.releases), "install it, or micromamba or pyenv, with which brine can"
		}
		all = append(all, d)
	}
	return all
}

func examineCompiler() diagnosis {
	path, err := exec.LookPath("cc")
	if err != nil {
		return diagnosis{"C compiler", "there is none, and some of Salt's packages are built from source", "install gcc or clang"}
	}
	return diagnosis{subject: "C compiler", finding: path}
}

func examineSandbox(ctx context.Context) diagnosis {
	d := diagnosis{subject: "sandbox", finding: "for --learn: "}
	var box sandbox.Sandbox
	var err error
	if box.Bubblewrap, err = realsalt.LookForProgram("bubblewrap", "bwrap"); err != nil {
		if _, err := exec.LookPath("micromamba"); err == nil && proc.Observable {
			d.finding += "brine will install bubblewrap with micromamba, and try it then"
		} else {
			d.finding, d.remedy = d.finding+"there is no bwrap", "on Linux, install bubblewrap 0.7 or later"
		}
		return d
	}
	if box.Door, err = os.Executable(); err == nil {
		err = box.Prove(ctx)
	}
	if err != nil {
		d.finding += err.Error()
		d.remedy = "allow user namespaces: sysctl kernel.apparmor_restrict_unprivileged_userns=0 on Ubuntu, or no seccomp profile for a container"
		return d
	}
	d.finding += box.Bubblewrap + " works"
	return d
}

func examineProfiling() diagnosis {
	if err := pyspy.Obstacle(); err != nil {
		return diagnosis{"profiling", "for --profile: " + err.Error(), "change that, or run as root on Linux"}
	}
	return diagnosis{subject: "profiling", finding: "for --profile: nothing keeps py-spy from reading a daemon's stacks"}
}
