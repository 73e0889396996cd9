package state

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/minion/internal/filecache"
	"brine/minion/internal/hostfs"
	"brine/minion/internal/job"
)

const appendSignature = "text=None, source=None, sources=None, template='jinja', context=None, defaults=None, " +
	"makedirs=False, ignore_whitespace=True, show_changes=True"

func fileAppend(c call) (outcome, error) {
	texts, err := c.textsToAppend()
	if err != nil {
		return outcome{}, err
	}
	if !hostfs.Exists(c.name) {
		if c.Test {
			return predicted(value.NewMap("new", c.name), "File %s is set to be created", c.name), nil
		}
		if err := c.createEmpty(); err != nil {
			return outcome{}, err
		}
	}
	held, err := hostfs.Read(c.name)
	if err != nil {
		return outcome{}, err
	}
	added, err := c.missingLines(held, texts)
	if err != nil || len(added) == 0 {
		return unchanged("File %s is in correct state", c.name), err
	}
	before := value.SplitLines(held)
	changes := value.NewMap("diff", strings.Join(hostfs.UnifiedDiff(before, slices.Concat(before, added)), "\n"))
	if hostfs.IsBinary(held) {
		changes.Set("diff", "Replace binary file")
	} else if !c.Bool("show_changes") {
		changes.Set("diff", hiddenDiff)
	}
	if c.Test {
		return predicted(changes, "File %s is set to be updated", c.name), nil
	}
	if err := hostfs.Append(c.name, added); err != nil {
		return outcome{}, err
	}
	return changed(changes, "Appended %d lines", len(added)), nil
}

func (c call) createEmpty() error {
	parent := filepath.Dir(c.name)
	if !hostfs.IsDir(parent) && !c.Bool("makedirs") {
		return pycall.Failf("%s: file not found", c.name)
	}
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return err
	}
	return hostfs.Touch(c.name)
}

func (c call) textsToAppend() ([]string, error) {
	urls := slices.Concat(c.Texts("source"), c.Texts("sources"))
	switch {
	case c.Bool("source") && c.Bool("sources"):
		return nil, pycall.Failf("source and sources are mutually exclusive")
	case len(urls) == 0 && !c.Given("text"):
		return nil, pycall.Failf("No text found to append. Nothing appended")
	case len(urls) == 0:
		return c.Texts("text"), nil
	}
	texts := make([]string, len(urls))
	for i, url := range urls {
		source, err := filecache.Parse(url, c.saltenv)
		if err == nil {
			texts[i], err = c.Files.Read(c.ctx, source)
		}
		if errors.Is(err, job.ErrNotFound) {
			return nil, pycall.Failf("Failed to load template file %s", url)
		}
		if err == nil && c.Bool("template") {
			texts[i], err = c.render(texts[i], source, value.NewMap())
		}
		if err != nil {
			return nil, err
		}
	}
	return texts, nil
}

// missingLines returns the lines of each text that held lacks. Without
// ignore_whitespace, Salt takes a text as a regular expression.
func (c call) missingLines(held string, texts []string) ([]string, error) {
	var lines []string
	for _, text := range texts {
		pattern := text
		if c.Bool("ignore_whitespace") {
			words := strings.Fields(regexp.QuoteMeta(text))
			pattern = `^\s*` + strings.Join(words, `\s*`) + `\s*$`
		}
		search, err := regexp.Compile("(?m)" + pattern)
		if err != nil {
			return nil, pycall.Invalidf("Unable to search for the text: %v", err)
		}
		if held == "" || !search.MatchString(held) {
			lines = append(lines, value.SplitLines(text)...)
		}
	}
	return lines, nil
}
