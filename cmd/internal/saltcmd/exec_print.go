package saltcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"brine/internal/exit"
	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/internal/salt/output"
)

// execRun prints one `brine exec` as it goes, in the words of `salt`.
type execRun struct {
	*execFlags
	master      *client.Client
	jids        client.JIDs
	format      output.Options
	out, errors io.Writer

	held     *value.Map // for --static
	heldHint string
	printErr error

	returned, failed, silent, worstRetcode int
}

func (e *execRun) perform(ctx context.Context, job client.Job) (err error) {
	e.held = value.NewMap()
	if e.subset > 0 {
		if job, err = e.master.Subset(ctx, job, e.subset); err != nil {
			return err
		}
	}
	if e.batch.Size != "" {
		return e.performBatch(ctx, job)
	}
	job.JID = e.newJID()
	if e.async {
		var published client.Published
		if published, err = e.master.Publish(ctx, job); err == nil {
			e.printf("Executed command with job ID: %s\n", published.JID)
		}
	} else {
		err = e.performAndWait(ctx, job)
	}
	if errors.Is(err, client.ErrUnknown) && job.JID != "" {
		err = fmt.Errorf("%w\nThe job may have run, or be running. To look it up: salt-run jobs.lookup_jid %s", err, job.JID)
	}
	return err
}

func (e *execRun) newJID() string {
	if e.quirk == client.ResendWithoutJID {
		return ""
	}
	return e.jids.Next()
}

func (e *execRun) performAndWait(ctx context.Context, job client.Job) error {
	running, err := e.master.Start(ctx, job)
	if err != nil {
		return err
	}
	e.printJID(running.JID)
	outcome, err := running.Wait(ctx, e.show)
	for _, id := range slices.Concat(outcome.Silent, outcome.Missing) {
		e.show(client.NoReturn(id, running.JID))
	}
	if err == nil && outcome.Doubt != nil {
		fmt.Fprintln(e.errors, "WARNING: some returns may have been missed:", outcome.Doubt)
	}
	return err
}

func (e *execRun) performBatch(ctx context.Context, job client.Job) error {
	batch := e.batch
	batch.NewJID = e.newJID
	batch.Starting = func(minions []string, jid string) {
		if !e.static {
			e.printf("\nExecuting run on %s\n\n", value.Repr(value.From(minions)))
			e.printJID(jid)
		}
	}
	outcome, err := e.master.RunBatch(ctx, job, batch, e.show)
	for _, absent := range outcome.NoReturns() {
		e.show(absent)
	}
	return err
}

func (e *execRun) printJID(jid string) {
	if heading := "Executing job with jid " + jid; e.verbose {
		e.printf("%s\n%s\n\n", heading, strings.Repeat("-", len(heading)))
	} else if e.showJID {
		e.printf("jid: %s\n", jid)
	}
}

func (e *execRun) printf(format string, args ...any) {
	_, err := fmt.Fprintf(e.out, format, args...)
	e.printErr = cmp.Or(e.printErr, err)
}

func (e *execRun) show(r client.Return) {
	if r.Retcode != 0 {
		e.worstRetcode = max(e.worstRetcode, r.Retcode, 1)
	}
	if r.Data == nil {
		e.silent++
	} else if e.returned++; r.Retcode != 0 {
		e.failed++
	}
	switch {
	case r.Data == nil && e.hideTimeout:
	case e.static:
		if e.held.Set(r.Minion, r.Value); r.Data != nil {
			e.heldHint = cmp.Or(e.heldHint, r.Out)
		}
	default:
		e.printErr = cmp.Or(e.printErr, e.format.Print(e.out, value.NewMap(r.Minion, r.Value), r.Out, r.Retcode))
	}
}

// finish prints what is left, and turns the outcome into Salt's exit status.
func (e *execRun) finish(err error) error {
	if e.held.Len() > 0 {
		e.printErr = cmp.Or(e.printErr, e.format.Print(e.out, e.held, e.heldHint, e.worstRetcode))
	}
	if e.summary && e.format.Format == "" && e.returned+e.silent > 0 {
		rule := strings.Repeat("-", 43)
		e.printf("\n\n%s\nSummary\n%[1]s\n# of minions targeted: %d\n# of minions returned: %d\n"+
			"# of minions that did not return: %d\n# of minions with errors: %d\n%[1]s\n",
			rule, e.returned+e.silent, e.returned, e.silent, e.failed)
	}
	switch err = cmp.Or(err, e.printErr); {
	case errors.Is(err, client.ErrNoMinions):
		e.printf("%s\n", client.NoMinionsMessage)
		fmt.Fprintln(e.errors, "ERROR: No return received")
		return exit.Silently(exit.BadInput)
	case errors.Is(err, client.ErrInvalid):
		return exit.Badf("%w", err)
	case err != nil:
		return &exit.Error{Code: exit.Fail, Err: err}
	case e.worstRetcode == 0:
		return nil
	}
	fmt.Fprintln(e.errors, "ERROR: Minions returned with non-zero exit code")
	if e.batch.Size != "" {
		const highestStatus = 255
		return exit.Silently(exit.Code(min(e.worstRetcode, highestStatus)))
	}
	return exit.Silently(exit.Fail)
}
