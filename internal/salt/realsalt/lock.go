package realsalt

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A pin is a line of a lock file. One that names an address has no version.
type pin struct {
	name, version string
	// marker is the condition on the platform, with its semicolon, or "".
	marker string
}

func (p pin) String() string { return p.name + "==" + p.version + p.marker }

var pinPattern = regexp.MustCompile(`(?m)^([A-Za-z0-9][\w.-]*)(?:\[[\w, -]*\])?(?:==([\w.+!-]+) *(;[^#\\\r\n]*)?)?`)

func parseLock(text string) (pins []pin) {
	for _, parts := range pinPattern.FindAllStringSubmatch(text, -1) {
		pins = append(pins, pin{strings.ToLower(parts[1]), parts[2], strings.TrimSpace(parts[3])})
	}
	return pins
}

// maxSubstitutes is how many locked versions may be missing before the fault is taken to be the index's or the machine's.
const maxSubstitutes = 10

// installLock installs the locked versions, and says which could not be had.
func (v *venv) installLock(ctx context.Context, pins []pin) (differences []string, err error) {
	if err := v.holdBackSetuptools(ctx); err != nil {
		return nil, err
	}
	var quick, slow []pin
	for _, p := range pins {
		switch {
		case p.version == "":
			differences = append(differences, p.name+" is left out, as it is not locked to a version")
		case p.name == "timelib":
			slow = append(slow, p)
		default:
			quick = append(quick, p)
		}
	}
	if err = v.installPins(ctx, quick, &differences); err == nil {
		// timelib, which only parses dates in templates, has no wheels, and optimising it takes longer than all the rest.
		err = v.with("CFLAGS=-O0").installPins(ctx, slow, &differences)
	}
	// Workers are found by their titles, and some locks leave out what sets them.
	if err == nil && !slices.ContainsFunc(pins, func(p pin) bool { return p.name == "setproctitle" }) {
		differences = append(differences, "setproctitle is added, to tell the master's processes apart")
		err = v.install(ctx, "setproctitle")
	}
	return differences, err
}

// holdBackSetuptools replaces the one that came with the virtualenv, if that is 71 or later. Those prefer installed packages to
// their own copies, and no longer import beside the old ones that Salt locks. Nothing could then be built, and distutils would fail too.
func (v *venv) holdBackSetuptools(ctx context.Context) error {
	const firstUnbundled = 71
	found, _ := fs.Glob(os.DirFS(v.dir), "lib/python*/site-packages/setuptools-*.dist-info")
	for _, folder := range found {
		var major int
		if _, err := fmt.Sscanf(path.Base(folder), "setuptools-%d", &major); err == nil && major >= firstUnbundled {
			return v.install(ctx, fmt.Sprint("setuptools<", firstUnbundled))
		}
	}
	return nil
}

// installPins splits a list that fails, until it has found the packages that are to blame.
func (v *venv) installPins(ctx context.Context, pins []pin, differences *[]string) error {
	if len(pins) == 0 {
		return nil
	}
	arguments := []string{"--no-deps"}
	for _, p := range pins {
		arguments = append(arguments, p.String())
	}
	err := v.install(ctx, arguments...)
	switch {
	case err == nil || ctx.Err() != nil:
		return err
	case len(*differences) >= maxSubstitutes:
		return fmt.Errorf("more than %d of the locked packages do not install: %w", maxSubstitutes, err)
	case len(pins) == 1:
		*differences = append(*differences, v.substitute(ctx, pins[0]))
		return ctx.Err()
	}
	first, rest := splitAtSuspect(pins, err)
	if err := v.installPins(ctx, first, differences); err != nil {
		return err
	}
	return v.installPins(ctx, rest, differences)
}

var blamedPackage = regexp.MustCompile(`(?:No matching distribution found for|no version of|Failed building wheel for|Failed to (?:download and )?build)\W+([\w.-]+)`)

// splitAtSuspect sets apart the package that the installer blamed last, which saves many tries. Failing that, it halves the list.
func splitAtSuspect(pins []pin, failure error) (first, rest []pin) {
	for _, blamed := range slices.Backward(blamedPackage.FindAllStringSubmatch(failure.Error(), -1)) {
		if i := slices.IndexFunc(pins, func(p pin) bool { return strings.EqualFold(p.name, blamed[1]) }); i >= 0 {
			return pins[i : i+1], slices.Concat(pins[:i], pins[i+1:])
		}
	}
	return pins[:len(pins)/2], pins[len(pins)/2:]
}

// substitute installs a version that needs no compiler, of the same major version if there is one, and says what it did.
func (v *venv) substitute(ctx context.Context, p pin) string {
	const script = "import importlib.metadata, sys; print(importlib.metadata.version(sys.argv[1]))"
	major, _, _ := strings.Cut(p.version, ".")
	for _, requirement := range []string{p.name + "==" + major + ".*", p.name} {
		if v.install(ctx, "--no-deps", "--only-binary", ":all:", requirement) != nil {
			continue
		}
		version, err := output(ctx, v.python(), "-I", "-c", script, p.name)
		if err != nil {
			version = "another version"
		}
		return fmt.Sprintf("%s is %s, as the locked %s did not install", p.name, version, p.version)
	}
	return fmt.Sprintf("%s is left out, as the locked %s did not install", p.name, p.version)
}
