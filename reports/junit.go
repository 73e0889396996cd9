package reports

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"brine/internal/py/shlex"
	"brine/internal/safetext"
	"brine/sim/result"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

func newJUnitSuite(name string, seconds float64) *junitSuite {
	return &junitSuite{Name: safetext.Line(name), Time: fmt.Sprintf("%.3f", seconds)}
}

// add reports what is inconclusive as an error, because readers take a skipped test for a green one.
func (s *junitSuite) add(name string, seconds float64, verdict result.Verdict, message string, details []string) {
	c := junitCase{Name: safetext.Line(name), Class: "brine." + s.Name, Time: fmt.Sprintf("%.3f", seconds)}
	problem := &junitProblem{Message: safetext.Line(message), Type: safetext.Line(string(verdict)), Text: block(details...)}
	switch verdict {
	case result.Pass:
		c.Output = block(append([]string{message}, details...)...)
	case result.Fail:
		c.Failure = problem
		s.Failures++
	default:
		c.Error = problem
		s.Errors++
	}
	s.Tests++
	s.Cases = append(s.Cases, c)
}

func (s *junitSuite) skip(name, why string) {
	s.add(name, 0, result.Pass, why, nil)
	s.Cases[len(s.Cases)-1].Skipped = &junitProblem{Message: safetext.Line(why)}
}

// block joins texts into printable lines.
func block(texts ...string) string {
	return safetext.Block(strings.Join(texts, "\n"))
}

func (s *junitSuite) write(out io.Writer) error {
	data, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   *junitSuite
	}{Suite: s}, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%s%s\n", xml.Header, data)
	return err
}

// writeJUnit gives a test for each check, and one that fails if the run as a whole is in doubt.
func writeJUnit(out io.Writer, r *result.Result) error {
	suite := newJUnitSuite(r.Scenario, r.Seconds)
	repeat := "repeat with: " + shlex.Join(r.Repeat.Command)
	verdict, details := result.Pass, slices.Clone(r.Doubts)
	if len(r.Doubts) > 0 {
		verdict = result.Inconclusive
	}
	if r.Error != "" {
		details = append(details, r.Error)
	}
	suite.add("run", r.Seconds, verdict, headline(r)+": "+runFacts(r), slices.Concat(details, caveatLines(r), alsoSeen(r), optionLines(r), []string{repeat}))
	seen := map[string]int{}
	for _, c := range r.Checks {
		// Readers merge tests of one name, which could let a pass cover a failure.
		name := checkName(c)
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprintf("%s #%d", name, seen[name])
		}
		suite.add(name, 0, c.Verdict, checkFinding(c), append(checkDetails(c, len(c.Examples)), repeat))
	}
	return suite.write(out)
}

func (s *Suite) junit(out io.Writer) error {
	total := 0.0
	for _, c := range s.Cases {
		total += c.seconds()
	}
	suite := newJUnitSuite(s.Name, total)
	for _, c := range s.Cases {
		if c.Status == LeftOut {
			suite.skip(c.Name, c.Finding)
			continue
		}
		suite.add(c.Name, c.seconds(), c.Status.verdict(), c.Finding, append([]string{"expected: " + c.Expected}, c.evidence()...))
	}
	return suite.write(out)
}
