package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"brine/internal/exit"
	"brine/internal/host/proc"
	"brine/internal/salt/realsalt/patch"
)

const (
	mutationScenario = "everything"
	traceName        = "trace"
)

// ledger is mutations.yaml.
type ledger struct {
	// Files are where mutations are drawn from.
	Files []string
	// Seeds are those of the published scores, which were fixed before any was drawn.
	Seeds     []int
	Survivors []survivor
}

// place says which mutation is meant, in no words of Salt's but its names.
type place struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Function string `json:"function"`
	Operator string `json:"operator"`
}

func (p place) String() string {
	return fmt.Sprintf("%s:%d %s %s", p.File, p.Line, p.Function, p.Operator)
}

// survivor is a finding on a mutation that no check noticed.
type survivor struct {
	Salt  string
	Seed  int
	Place place `yaml:",inline"`
	// Harmless means that nothing outside Salt can tell, for the Reason given.
	Harmless bool
	Reason   string
}

// mutation replaces the bytes of a file from Start to End with Text.
type mutation struct {
	place
	Start int    `json:"start"`
	End   int    `json:"end"`
	Text  string `json:"text"`
	// source is the sound file.
	source string
}

func (m mutation) mutated() string { return m.source[:m.Start] + m.Text + m.source[m.End:] }

func mutateCommand(r *runner) *cobra.Command {
	var seed, count int
	var dryRun bool
	command := &cobra.Command{
		Use: "mutate --seed N", Short: "Draw one-line mutations of the lines that a scenario executes, and see which it fails on", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if !command.Flags().Changed("seed") || count < 1 {
				return exit.Badf("give a --seed, and a --count of at least 1")
			}
			var known ledger
			if err := readYAML("mutations.yaml", &known); err != nil {
				return err
			}
			if err := r.prepare(command.Context(), command.OutOrStdout()); err != nil {
				return err
			}
			if err := r.trace(command.Context(), known.Files); err != nil {
				return err
			}
			mutations, err := r.draw(command.Context(), r.inCopy(traceName, "brine_traced.lines"), seed, count)
			if err != nil {
				return err
			}
			if !dryRun {
				return r.mutate(command.Context(), seed, mutations, known.Survivors)
			}
			for _, m := range mutations {
				fmt.Fprintf(r.out, "%s\n  - %s\n  + %s\n", m.place, m.source[m.Start:m.End], strings.ReplaceAll(m.Text, "\n", ""))
			}
			return nil
		},
	}
	command.Flags().IntVar(&seed, "seed", 0, "the seed of the draw")
	command.Flags().IntVar(&count, "count", 40, "how many mutations to draw")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "trace and draw, and print the mutations without running them")
	return command
}

func tracing(files []string) patch.Changes {
	return patch.Changes{
		Appended: map[string]string{"salt/__init__.py": fmt.Sprintf("__import__('brine_traced').trace('%s')\n", strings.Join(files, "', '"))},
		Written:  map[string]string{"brine_traced.py": python("brine_traced.py")},
	}
}

// trace is also the control: a scenario that sound Salt does not pass would seem to kill every mutation.
func (r *runner) trace(ctx context.Context, files []string) error {
	passed := func(o outcome) bool { return o.Code == exit.Pass }
	always := *r
	always.again = true
	o, err := always.resume(ctx, trial{name: traceName, scenario: mutationScenario, changes: tracing(files), settled: passed})
	if err == nil && !passed(o) {
		err = fmt.Errorf("the scenario does not pass on sound Salt, in %s: %s", filepath.Join(r.dir, traceName), o.findings())
	}
	return err
}

// draw runs on Salt's own Python, which is sure to parse Salt.
func (r *runner) draw(ctx context.Context, lines string, seed, count int) ([]mutation, error) {
	packages, err := patch.Packages(r.install.Dir)
	if err != nil {
		return nil, err
	}
	var printed, complaint bytes.Buffer
	argv := []string{r.install.Python, "-c", python("draw.py"), packages, lines, strconv.Itoa(seed), strconv.Itoa(count)}
	if err := proc.Run(ctx, proc.Spec{Argv: argv, Env: r.install.Env, Stdout: &printed, Stderr: &complaint}); err != nil {
		return nil, fmt.Errorf("draw the mutations: %w: %s", err, complaint.String())
	}
	var mutations []mutation
	if err := json.Unmarshal(printed.Bytes(), &mutations); err != nil {
		return nil, err
	}
	for i, m := range mutations {
		source, err := os.ReadFile(filepath.Join(packages, m.File))
		if err != nil {
			return nil, err
		}
		mutations[i].source = string(source)
	}
	return mutations, nil
}

const killed, survived, undecided = "killed", "survived", "inconclusive or could not run"

func fate(o outcome) string {
	switch o.Code {
	case exit.Fail:
		return killed
	case exit.Pass:
		return survived
	default:
		return undecided
	}
}

func (r *runner) mutate(ctx context.Context, seed int, mutations []mutation, known []survivor) error {
	trials := make([]trial, len(mutations))
	for i, m := range mutations {
		trials[i] = trial{
			name: fmt.Sprintf("seed-%d-%02d", seed, i+1), scenario: mutationScenario,
			changes:  patch.Changes{Written: map[string]string{m.File: m.mutated()}},
			settled:  func(o outcome) bool { return fate(o) == killed },
			describe: func(o outcome) string { return fmt.Sprintf("%02d %s: %s  %s", i+1, m.place, fate(o), o.findings()) },
		}
	}
	outcomes, err := r.runAll(ctx, trials)
	if err == nil {
		fmt.Fprint(r.out, score(r.install.Versions.Salt, seed, mutations, outcomes, known))
	}
	return err
}

// score counts a survivor as having an effect until the ledger says why it has none.
func score(salt string, seed int, mutations []mutation, outcomes []outcome, known []survivor) string {
	fates, harmless, unclassified := map[string]int{}, 0, ""
	for i, m := range mutations {
		fates[fate(outcomes[i])]++
		at := slices.IndexFunc(known, func(s survivor) bool { return s.Salt == salt && s.Seed == seed && s.Place == m.place })
		switch {
		case fate(outcomes[i]) != survived:
		case at < 0:
			unclassified += fmt.Sprintf("  - {salt: %q, seed: %d, file: %s, line: %d, function: %s, operator: %s, harmless: false, reason: \"\"}\n",
				salt, seed, m.File, m.Line, m.Function, m.Operator)
		case known[at].Harmless:
			harmless++
		}
	}
	report := fmt.Sprintf("\nSalt %s, seed %d: %d killed, %d survived (%d of them harmless), %d %s\n",
		salt, seed, fates[killed], fates[survived], harmless, fates[undecided], undecided)
	report += fmt.Sprintf("Killed %d of the %d that got a verdict and may have an effect\n", fates[killed], fates[killed]+fates[survived]-harmless)
	if unclassified != "" {
		report += "These survivors are not in mutations.yaml yet:\n" + unclassified
	}
	return report
}
