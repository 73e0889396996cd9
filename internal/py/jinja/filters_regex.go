package jinja

import (
	"regexp"
	"strings"
	"time"

	"brine/internal/py/pyre"
)

const (
	// A search is charged by the time that it took, as nothing else tells its work.
	timePerStep = 100 * time.Nanosecond
	// longestCharge keeps one pause of the process from ending a render.
	longestCharge = 500 * time.Millisecond
	maxMatches    = 200_000
)

// pattern compiles the argument at source, with ignorecase and multiline from the two at options.
func (c *call) pattern(source, options int, flags pyre.Flags) *pyre.Regexp {
	if c.flag(options) {
		flags |= pyre.IgnoreCase
	}
	if c.flag(options + 1) {
		flags |= pyre.Multiline
	}
	key := patternKey{c.text(source), flags}
	if c.patterns[key] == nil {
		c.allocate(containerBytes * (callSteps + len(key.source)))
		c.patterns[key] = must(pyre.Compile(key.source, flags))
	}
	return c.patterns[key]
}

type patternKey struct {
	source string
	flags  pyre.Flags
}

func (r *run) find(re *pyre.Regexp, text string, limit int) []pyre.Match {
	started := time.Now()
	found := must(re.Find(text, limit))
	r.work(int(min(time.Since(started), longestCharge) / timePerStep))
	return found
}

func searching(flags pyre.Flags) builtin {
	return def("txt rgx ignorecase? multiline?", func(c *call) any {
		found := c.find(c.pattern(1, 2, flags), c.text(0), 1)
		if len(found) == 0 {
			return nil
		}
		groups := found[0].Groups
		return tuple(groups[min(1, len(groups)-1):])
	})
}

var replacementEscape = regexp.MustCompile(`(?s)\\(?:g<(\w+)>|([1-9]\d?)|(.?))`)

func regexReplace(c *call) any {
	re, text, template := c.pattern(1, 3, 0), c.text(0), c.text(2)
	// Python checks the replacement even where nothing matches.
	c.work(len(template) * bytesPerStep)
	for _, escape := range replacementEscape.FindAllStringSubmatch(template, -1) {
		expandEscape(re, pyre.Match{}, escape)
	}
	found := c.find(re, text, maxMatches+1)
	if len(found) > maxMatches {
		failf("regex_replace finds more than %d matches", maxMatches)
	}
	var out strings.Builder
	done := 0
	for _, match := range found {
		c.append(&out, text[done:match.Start])
		c.work(len(template))
		out.WriteString(replacementEscape.ReplaceAllStringFunc(template, func(escape string) string {
			return asText(c.made(expandEscape(re, match, replacementEscape.FindStringSubmatch(escape))))
		}))
		done = match.End
	}
	c.append(&out, text[done:])
	return out.String()
}

func expandEscape(re *pyre.Regexp, match pyre.Match, parts []string) string {
	const letters, meanings = `\abfnrtv`, "\\\a\b\f\n\r\t\v"
	if name := parts[1] + parts[2]; name != "" {
		i := re.GroupIndex(name)
		if i < 0 {
			failf("invalid group reference %s", name)
		}
		if i >= len(match.Groups) {
			return ""
		}
		text, _ := match.Groups[i].(string)
		return text
	}
	if parts[3] == "" || anyWord.MatchString(parts[3]) && !strings.Contains(letters, parts[3]) {
		failf("bad escape %s in the replacement", parts[0])
	}
	if i := strings.Index(letters, parts[3]); i >= 0 {
		return meanings[i : i+1]
	}
	return parts[0]
}
