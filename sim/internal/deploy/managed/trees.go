package managed

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"brine/internal/exit"
	"brine/internal/py/value"
	"brine/internal/salt/realsalt"
	"brine/internal/salt/saltconf"
	"brine/sim/internal/deploy"
)

// pillarEnvironment holds Needs.Pillars. Salt merges the top files of all pillar
// environments, so with one of their own they never shadow the user's top file.
const pillarEnvironment = "brine"

// writeTrees writes the files and pillar that all daemons share, and points options at them.
func (d *deployment) writeTrees(options *value.Map) error {
	order, flags := d.order, d.flags
	d.serveRoots(options)
	fileRoots, err := d.roots(options, "file_roots", flags.FileRoot, d.scenarioFiles(options))
	if err != nil {
		return err
	}
	added := d.addedFiles()
	if err := realsalt.WriteTree(added, order.Files); err != nil {
		return err
	}
	if added, err = d.tree(added); err != nil {
		return err
	}
	fileRoots.Set("base", append([]any{added}, fileRoots.List("base")...))

	pillarRoots, err := d.roots(options, "pillar_roots", flags.PillarRoot, order.Scenario.Pillar)
	if err != nil {
		return err
	}
	if len(order.Pillars) > 0 {
		dir := d.addedPillar()
		if err := writePillars(dir, cmp.Or(options.Text("state_top"), "top.sls"), order.Pillars); err != nil {
			return err
		}
		if dir, err = d.tree(dir); err != nil {
			return err
		}
		pillarRoots.Set(pillarEnvironment, []string{dir})
	}
	options.Set("file_roots", fileRoots).Set("pillar_roots", pillarRoots)
	return nil
}

func (d *deployment) modulesDir() string { return filepath.Join(d.dir, "modules") }

// roots returns an option such as file_roots. Its base environment is the folder
// of the flag, then those of the overlay, then one with the scenario's files.
func (d *deployment) roots(options *value.Map, option, flag string, files map[string]string) (*value.Map, error) {
	roots := value.NewMap().Update(options.Map(option))
	for _, environment := range roots.Names() {
		dirs := saltconf.FromMap(saltconf.Master, "", roots).Strings(environment)
		for i, dir := range dirs {
			// A folder that is there is no pattern, though the path to it may look like one.
			if _, err := os.Stat(dir); err == nil {
				if dirs[i], err = d.tree(dir); err != nil {
					return nil, err
				}
			}
		}
		roots.Set(environment, dirs)
	}
	base := roots.Strings("base")
	if flag != "" {
		dir, err := d.tree(flag)
		if err != nil {
			return nil, err
		}
		base = append([]string{dir}, base...)
	}
	for name := range files {
		if !filepath.IsLocal(name) {
			return nil, exit.Badf("the scenario's file %q must be a relative path within its tree", name)
		}
		for _, dir := range base {
			if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
				deploy.Notef(d.notices, "%s takes the place of the scenario's own %s", filepath.Join(dir, name), name)
			}
		}
	}
	own := filepath.Join(d.dir, option)
	if err := realsalt.WriteTree(own, files); err != nil {
		return nil, err
	}
	own, err := d.tree(own)
	return roots.Set("base", append(base, own)), err
}

// tree returns a path to dir that no master reads as a glob.
func (d *deployment) tree(dir string) (string, error) {
	root, err := realsalt.NewTree(dir)
	d.onStop(root.Close)
	return root.Dir, err
}

func writePillars(dir, topName string, pillars []deploy.Pillar) error {
	files, targets := map[string]string{}, value.NewMap()
	for i, pillar := range pillars {
		name := cmp.Or(pillar.Name, fmt.Sprintf("brine_%d", i))
		files[name+".sls"] = pillar.Text
		target, entry := pillar.Glob, []any{}
		if target == "" {
			target, entry = strings.Join(pillar.IDs, ","), []any{value.NewMap("match", "list")}
		}
		if earlier := targets.List(target); earlier != nil {
			entry = earlier
		}
		targets.Set(target, append(entry, name))
	}
	if err := realsalt.WriteTree(dir, files); err != nil {
		return err
	}
	return realsalt.WriteConfig(dir, strings.TrimPrefix(topName, "salt://"), value.NewMap(pillarEnvironment, targets))
}
