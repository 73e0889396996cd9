package simulated

import (
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
)

// maxDocuments bounds the scanned files that a group shares.
const maxDocuments = 4096

// document is what a state file shows of itself without being rendered. It is
// read line by line, so Jinja does no harm: every branch counts, a loop counts
// once, and a name with an expression in it is passed over.
type document struct {
	imports  []string // Jinja's, as paths.
	includes []string // As SLS names.
	states   []declaration
	// top is the file as YAML with its Jinja statements taken out, if that parses.
	top *value.Map

	text string
	// cleared is set once it has shown no mistake for some minion.
	cleared atomic.Bool
}

type declaration struct {
	id, function, name string
	sources            []string
}

// documents scans each content once, for all the minions that fetch it.
type documents struct {
	mu    sync.Mutex
	bySum map[string]*document
}

func (d *documents) scan(sum string, text []byte) *document {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.bySum[sum] == nil {
		if d.bySum == nil || len(d.bySum) >= maxDocuments {
			d.bySum = map[string]*document{}
		}
		d.bySum[sum] = scanDocument(text)
	}
	return d.bySum[sum]
}

var (
	jinjaImport    = regexp.MustCompile(`\{%-?\s*(?:from|import|import_yaml|import_json|import_text|include|extends)\s+['"]([^'"]+)['"]`)
	jinjaComment   = regexp.MustCompile(`(?s)\{#.*?#\}`)
	jinjaStatement = regexp.MustCompile(`(?s)\{%.*?%\}`)
	yamlComment    = regexp.MustCompile(`(?:^|\s)#.*`)
	stateID        = regexp.MustCompile(`^['"]?([^\s-].*?)['"]?:(?:\s+(\w+\.\w+))?\s*$`)
	functionLine   = regexp.MustCompile(`^(\s+)(\w+\.\w+):?\s*(?:\[\])?$`)
	nameLine       = regexp.MustCompile(`^\s+- name:\s*['"]?(.+?)['"]?\s*$`)
	includeLine    = regexp.MustCompile(`^\s*-\s*['"]?([\w./*-]+)['"]?\s*$`)
	saltURL        = regexp.MustCompile(`salt://[^\s'",\]}]+`)
)

func scanDocument(data []byte) *document {
	text, err := saltyaml.Text("", data)
	if err != nil {
		text = string(data)
	}
	d := &document{text: text}
	text = jinjaComment.ReplaceAllString(text, "")
	for _, found := range jinjaImport.FindAllStringSubmatch(text, -1) {
		d.imports = append(d.imports, found[1])
	}
	text = jinjaStatement.ReplaceAllString(text, "")
	if parsed, err := saltyaml.Parse("", text); err == nil {
		d.top, _ = parsed.(*value.Map)
	}
	s := scanner{document: d}
	for line := range strings.Lines(text) {
		s.scanLine(yamlComment.ReplaceAllString(strings.TrimRight(line, "\r\n"), ""))
	}
	return d
}

type scanner struct {
	*document
	id string
	// indent is that of the functions under id, once one has been seen.
	indent string
}

func (s *scanner) scanLine(line string) {
	if found := stateID.FindStringSubmatch(line); found != nil {
		if s.id, s.indent = found[1], ""; found[2] != "" {
			s.declare(found[2])
		}
		return
	}
	if s.id == "include" {
		if found := includeLine.FindStringSubmatch(line); found != nil {
			s.includes = append(s.includes, found[1])
		}
		return
	}
	if found := functionLine.FindStringSubmatch(line); found != nil && s.id != "extend" && (s.indent == "" || s.indent == found[1]) {
		s.indent = found[1]
		s.declare(found[2])
	}
	if found := nameLine.FindStringSubmatch(line); found != nil && s.current() != nil {
		s.current().name = found[1]
	}
	for _, url := range saltURL.FindAllString(line, -1) {
		if strings.Contains(url, "{") {
			continue
		}
		if s.current() == nil {
			s.declare("file.managed")
		}
		s.current().sources = append(s.current().sources, url)
	}
}

func (s *scanner) declare(function string) {
	s.states = append(s.states, declaration{id: s.id, function: function, name: s.id})
}

// current is the latest state under the id that is being read, or nil.
func (s *scanner) current() *declaration {
	if last := len(s.states) - 1; last >= 0 && s.states[last].id == s.id {
		return &s.states[last]
	}
	return nil
}
