package managed

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"brine/internal/host/proc"
	"brine/internal/py/value"
	"brine/internal/salt/saltconf"
	"brine/sim/internal/deploy"
)

// rootsBackend serves file_roots, and so the files of the scenario and of its workloads.
const rootsBackend = "roots"

// backends splits fileserver_backend into whether it has roots, and the others, such as gitfs.
func backends(options *value.Map) (hasRoots bool, others []string) {
	all := saltconf.FromMap(saltconf.Master, "", options).Strings("fileserver_backend", rootsBackend)
	return slices.Contains(all, rootsBackend), slices.DeleteFunc(all, func(name string) bool { return name == rootsBackend })
}

// serveRoots adds the backend for brine's files where the user has none. The user's file_roots stay unserved then.
func (d *deployment) serveRoots(options *value.Map) {
	if hasRoots, others := backends(options); !hasRoots {
		options.Set("fileserver_backend", append(others, rootsBackend)).Delete("file_roots")
		deploy.Notef(d.notices, "roots is added to the end of fileserver_backend, for the files of the run alone")
	}
}

// scenarioFiles leaves out a top file that could hide the user's: one from another backend, or in another environment.
func (d *deployment) scenarioFiles(options *value.Map) map[string]string {
	files, top := maps.Clone(d.order.Scenario.Files), strings.TrimPrefix(cmp.Or(options.Text("state_top"), "top.sls"), "salt://")
	if _, has := files[top]; !has {
		return files
	}
	_, rivals := backends(options)
	roots := saltconf.FromMap(saltconf.Master, "", options.Map("file_roots"))
	for _, environment := range roots.All().Names() {
		for _, dir := range roots.Strings(environment) {
			if _, err := os.Stat(filepath.Join(dir, top)); err == nil && environment != "base" {
				rivals = append(rivals, dir)
			}
		}
	}
	if len(rivals) > 0 {
		delete(files, top)
		deploy.Notef(d.notices, "the scenario's own %s is left out, so that it cannot hide the one from %s", top, strings.Join(rivals, " or "))
	}
	return files
}

// fetchBackends fills the caches of gitfs and its like. A master does that only some time after it has begun to answer.
func (d *deployment) fetchBackends(ctx context.Context, m *master) error {
	if _, others := backends(d.chosenOptions(d.order.Scenario)); len(others) == 0 {
		return nil
	}
	spec, err := d.command(d.masterSalt, "salt-run", []string{"-c", m.daemon.Root.ConfigDir(), "fileserver.update"})
	// Salt's runner counts on a folder that the master has yet to make.
	if err = cmp.Or(err, os.MkdirAll(m.daemon.ProcDir(), 0o700)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, fetchPatience)
	defer cancel()
	spec.Log = strings.TrimSuffix(m.daemon.Log, ".log") + "-fetch.log"
	if err := proc.Run(ctx, spec); err != nil {
		return fmt.Errorf("%s could not fetch the files of its fileserver_backend (%w); %s ends:\n%s", m.daemon.Name, err, spec.Log, proc.Tail(spec.Log, 10))
	}
	return nil
}

// fetchPatience allows for a first clone of large repositories.
const fetchPatience = 10 * time.Minute
