// Package search runs scenarios again and again to answer a question: which
// releases fail, since when, with how little, or in what other ways.
//
// Each search prints its answer, and returns an error that carries its exit status.
package search

import (
	"context"
	"fmt"
	"io"
	"strings"

	"brine/internal/py/shlex"
	"brine/internal/safetext"
	"brine/sim"
)

// Options are common to all searches.
type Options struct {
	// Brine is the program that carries out each run.
	Brine string
	// Run has the target, seed and quirks. Its Dir gets a folder for each run,
	// and a search takes over the finished runs that it finds there.
	Run       sim.Options
	AllowCode bool
	// Repeat is the most runs that one question gets.
	Repeat int
	// Answer gets the answer, and Progress a line for each run.
	Answer, Progress io.Writer
}

// experiment is one run to make.
type experiment struct {
	// label names it for people, and attempt tells its repeats apart.
	label   string
	attempt int
	// scenario is the text of a file.
	scenario []byte
	options  sim.Options
	// commit is what is checked out in the target's folder, if the search put it there.
	commit string
}

type search struct {
	Options
	run func(context.Context, experiment) outcome
}

func newSearch(options Options) *search {
	s := &search{Options: options}
	s.run = s.runOrRecall
	return s
}

func (s *search) progressf(format string, args ...any) {
	fmt.Fprintln(s.Progress, safetext.Line(fmt.Sprintf(format, args...)))
}

func (s *search) answer(lines ...string) error {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(safetext.Line(line) + "\n")
	}
	_, err := io.WriteString(s.Answer, text.String())
	return err
}

// command is what runs the scenario in a file as the search did.
func (s *search) command(file string) string {
	return shlex.Join(append([]string{"brine"}, s.arguments(file, s.Run)...))
}

func (s *search) arguments(file string, options sim.Options) []string {
	words := append([]string{"run", file}, options.Args()...)
	if s.AllowCode {
		words = append(words, "--allow-code")
	}
	return words
}
