package invented

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"brine/internal/py/value"
)

// system is what Salt says of an operating system, at a recent release.
type system struct {
	os, family, fullName, kernel, arch, init, release string
	// finger starts the grain osfinger. Codenames are by release, or by its major part.
	finger    string
	codenames map[string]string
}

// systems has the usual one of each family first.
func systems() []system {
	rpm := func(os, fullName, release string) system {
		return system{os, "RedHat", fullName, "Linux", "x86_64", "systemd", release, fullName, nil}
	}
	return []system{
		{"Debian", "Debian", "Debian GNU/Linux", "Linux", "amd64", "systemd", "12", "Debian",
			map[string]string{"10": "buster", "11": "bullseye", "12": "bookworm", "13": "trixie"}},
		{"Ubuntu", "Debian", "Ubuntu", "Linux", "amd64", "systemd", "24.04", "Ubuntu",
			map[string]string{"18.04": "bionic", "20.04": "focal", "22.04": "jammy", "24.04": "noble"}},
		rpm("Rocky", "Rocky Linux", "9.4"), rpm("AlmaLinux", "AlmaLinux", "9.4"), rpm("RedHat", "Red Hat Enterprise Linux", "9.4"),
		rpm("CentOS", "CentOS Linux", "7.9.2009"), rpm("CentOS Stream", "CentOS Stream", "9"), rpm("OEL", "Oracle Linux Server", "9.4"),
		rpm("Amazon", "Amazon Linux", "2023"), rpm("Fedora", "Fedora Linux", "40"), rpm("VMware Photon OS", "VMware Photon OS", "5.0"),
		{"SUSE", "Suse", "SLES", "Linux", "x86_64", "systemd", "15.6", "SLES", nil},
		{"Alpine", "Alpine", "Alpine Linux", "Linux", "x86_64", "openrc", "3.20.3", "Alpine Linux", nil},
		{"Arch", "Arch", "Arch Linux", "Linux", "x86_64", "systemd", "rolling", "Arch", nil},
		{"FreeBSD", "FreeBSD", "FreeBSD", "FreeBSD", "amd64", "unknown", "14.1", "FreeBSD", nil},
		{"MacOS", "MacOS", "macOS", "Darwin", "arm64", "launchd", "14.6", "macOS", nil},
		{"Windows", "Windows", "Microsoft Windows Server 2022 Standard", "Windows", "AMD64", "Windows", "2022Server", "Windows", nil},
	}
}

// WithSystem adds to grains that name an operating system, its family or its release the others that go with them.
func WithSystem(given *value.Map) *value.Map {
	if !slices.ContainsFunc([]string{"os", "os_family", "osrelease", "osmajorrelease"}, func(name string) bool { return given.Has(name) }) {
		return given
	}
	s := systemOf(given.Text("os"), given.Text("os_family"))
	release := s.release
	if major, has := given.Lookup("osmajorrelease"); has && !strings.HasPrefix(release+".", value.Str(major)+".") {
		if release = value.Str(major); s.os == "Ubuntu" {
			release += ".04"
		}
	}
	if stated, has := given.Lookup("osrelease"); has {
		release = value.Str(stated)
	}
	var parts []any
	for part := range strings.SplitSeq(release, ".") {
		if number, err := strconv.ParseInt(part, 10, 64); err == nil {
			parts = append(parts, number)
		} else {
			parts = append(parts, part)
		}
	}
	series := value.Str(parts[0])
	if s.os == "Ubuntu" {
		series = release
	}
	codename := s.codenames[series]
	return value.NewMap("os", s.os, "os_family", s.family, "osfullname", s.fullName, "oscodename", codename, "osrelease", release,
		"osmajorrelease", parts[0], "osrelease_info", parts, "osfinger", s.finger+"-"+series, "osarch", s.arch, "kernel", s.kernel, "init", s.init,
		"lsb_distrib_id", s.fullName, "lsb_distrib_release", release, "lsb_distrib_codename", codename).Update(given)
}

func systemOf(os, family string) system {
	all := systems()
	if i := slices.IndexFunc(all, func(s system) bool { return strings.EqualFold(s.os, os) }); i >= 0 {
		return all[i]
	}
	kin := slices.IndexFunc(all, func(s system) bool { return strings.EqualFold(s.family, family) })
	s := all[max(kin, 0)]
	if os != "" || (kin < 0 && family != "") {
		// Salt makes a family of each system that it does not know.
		name := cmp.Or(os, family)
		s.os, s.fullName, s.finger, s.family, s.codenames = name, name, name, cmp.Or(family, name), nil
	}
	return s
}
