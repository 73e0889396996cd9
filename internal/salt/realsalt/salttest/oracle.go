package salttest

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"brine/internal/py/value"
)

// oracleDriver runs a script's answer function on each question, in one process, as importing Salt is slow.
const oracleDriver = `
import json, logging, runpy, sys
logging.disable(logging.CRITICAL)
answer = runpy.run_path(sys.argv[1])["answer"]
def attempt(question):
    try:
        return {"text": answer(question)}
    except Exception as error:
        return {"error": "%s: %s" % (type(error).__name__, error)}
with open(sys.argv[2], encoding="utf-8") as questions:
    print(json.dumps({"answers": [attempt(question) for question in json.load(questions)]}))
`

// Answer is what a script's function returned, or else the exception that it raised.
type Answer struct{ Text, Error string }

// Ask puts questions to the latest Salt's own code. The Python script at path
// defines answer(question), which gets each question as JSON gives it and returns text.
func Ask[T any](t testing.TB, script string, questions []T) []Answer {
	t.Helper()
	plain := make([]any, len(questions))
	for i, question := range questions {
		plain[i] = question
	}
	data, err := value.ToJSON(plain)
	path := filepath.Join(t.TempDir(), "questions.json")
	if err == nil {
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	install := Install(t, Latest)
	var answers []Answer
	for _, item := range Run(t, install.Env, install.Python, "-c", oracleDriver, script, path).JSON(t).List("answers") {
		fields, _ := item.(*value.Map)
		answers = append(answers, Answer{fields.Text("text"), fields.Text("error")})
	}
	if len(answers) != len(questions) || len(answers) == 0 {
		t.Fatalf("%s gave %d answers to %d questions", script, len(answers), len(questions))
	}
	return answers
}

// Mutants makes count seeded variants of cases, each by one or two edits: a piece
// is dropped, or one of pieces is put in or takes its place. The pattern says what a piece is.
func Mutants(cases []string, pattern *regexp.Regexp, pieces []string, count int) []string {
	random := rand.New(rand.NewPCG(1, uint64(count)))
	mutants := make([]string, count)
	for i := range mutants {
		parts := pattern.FindAllString(cases[random.IntN(len(cases))], -1)
		for range 1 + random.IntN(2) {
			at, piece := random.IntN(len(parts)), pieces[random.IntN(len(pieces))]
			parts[at] = []string{"", piece, piece + parts[at]}[random.IntN(3)]
		}
		mutants[i] = strings.Join(parts, "")
	}
	return mutants
}

// Corpus reads a file of one case a line, in which ␤, ␍ and ␉ stand for a line
// feed, a carriage return and a tab. It passes over empty lines and those that start with "## ".
func Corpus(t testing.TB, path string) []string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	controls := strings.NewReplacer("␤", "\n", "␍", "\r", "␉", "\t")
	var cases []string
	for line := range strings.SplitSeq(string(data), "\n") {
		if line != "" && !strings.HasPrefix(line, "## ") {
			cases = append(cases, controls.Replace(line))
		}
	}
	return cases
}
