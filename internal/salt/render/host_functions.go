package render

import (
	"context"
	"errors"
	"os/exec"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ncruces/go-strftime"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
)

// logFunction writes nothing: a template's message may hold pillar, and the daemon's log goes into reports.
var logFunction = Function{"message", "Return True, and log nothing.", func(Host, pycall.Args) (any, error) { return true, nil }}

func statusTime(_ Host, a pycall.Args) (any, error) {
	return strftime.Format(a.Text("format"), time.Now()), nil
}

// query runs a program that looks something up. Such a program exits with an error if it finds nothing.
func query(argv ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	printed, err := exec.CommandContext(ctx, argv[0], argv[1:]...).Output()
	if ended, ran := errors.AsType[*exec.ExitError](err); ran && ended.Exited() {
		return "", nil
	} else if err != nil {
		return "", pycall.Failf("%s: %v", argv[0], err)
	}
	return strings.TrimSpace(string(printed)), nil
}

func packageVersions(_ Host, a pycall.Args) (any, error) {
	versions := value.NewMap()
	for _, name := range pycall.Texts(a.Rest) {
		version, err := packageVersion(name)
		if err != nil || len(a.Rest) == 1 {
			return version, err
		}
		versions.Set(name, version)
	}
	return versions, nil
}

func packageVersion(name string) (string, error) {
	if strings.ContainsAny(name, "*?[") {
		return "", pycall.Failf("brine's pkg.version takes names, and no glob")
	}
	if _, err := exec.LookPath("dpkg-query"); err == nil {
		found, err := query("dpkg-query", "--show", "--showformat", "${db:Status-Status} ${Version}\n", "--", name)
		first, _, _ := strings.Cut(found, "\n")
		if version, installed := strings.CutPrefix(first, "installed "); installed {
			return version, nil
		}
		return "", err
	}
	if _, err := exec.LookPath("rpm"); err != nil {
		return "", pycall.Failf("brine's pkg.version needs dpkg or rpm")
	}
	found, err := query("rpm", "--query", "--queryformat", "%|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE},", "--", name)
	return strings.TrimSuffix(found, ","), err
}

func userInfo(_ Host, a pycall.Args) (any, error) {
	name := a.Text("name")
	entry, err := query("getent", "passwd", "--", name)
	fields := strings.Split(entry, ":")
	// getent also takes a number, for which Salt finds nobody.
	if err != nil || len(fields) != 7 || fields[0] != name {
		return value.NewMap(), err
	}
	var groups []string
	ids, _ := (&user.User{Username: name, Gid: fields[3]}).GroupIds() // As in Salt, a group that cannot be found is left out.
	for _, id := range ids {
		if group, err := user.LookupGroupId(id); err == nil {
			groups = append(groups, group.Name)
		}
	}
	slices.Sort(groups)
	uid, _ := strconv.ParseInt(fields[2], 10, 64)
	gid, _ := strconv.ParseInt(fields[3], 10, 64)
	about := append(strings.SplitN(fields[4], ",", 5), "", "", "", "")
	return value.NewMap("gid", gid, "groups", slices.Compact(groups), "home", fields[5], "name", name, "passwd", fields[1], "shell", fields[6], "uid", uid,
		"fullname", about[0], "roomnumber", about[1], "workphone", about[2], "homephone", about[3], "other", about[4]), nil
}
