package grains

import (
	"cmp"
	"strconv"
	"strings"

	"brine/internal/py/value"
)

// distribution is what Salt calls one ID of os-release.
type distribution struct{ os, family string }

func distributions() map[string]distribution {
	return map[string]distribution{
		"almalinux": {"AlmaLinux", "RedHat"}, "alpine": {"Alpine", "Alpine"}, "amzn": {"Amazon", "RedHat"},
		"arch": {"Arch", "Arch"}, "centos": {"CentOS", "RedHat"}, "debian": {"Debian", "Debian"},
		"fedora": {"Fedora", "RedHat"}, "gentoo": {"Gentoo", "Gentoo"}, "linuxmint": {"Mint", "Debian"},
		"ol": {"OEL", "RedHat"}, "opensuse-leap": {"SUSE", "Suse"}, "opensuse-tumbleweed": {"SUSE", "Suse"},
		"raspbian": {"Raspbian", "Debian"}, "rhel": {"RedHat", "RedHat"}, "rocky": {"Rocky", "RedHat"},
		"sles": {"SUSE", "Suse"}, "suse": {"SUSE", "Suse"}, "ubuntu": {"Ubuntu", "Debian"},
	}
}

// Release derives the grains that name the operating system from the text of os-release.
func Release(text string) *value.Map {
	fields := fieldsOf(text, "=")
	fullName, release := cmp.Or(fields["NAME"], "Linux"), fields["VERSION_ID"]
	known, ok := distributions()[fields["ID"]]
	if !ok {
		like, _, _ := strings.Cut(fields["ID_LIKE"], " ")
		known = distribution{fullName, cmp.Or(distributions()[like].family, fullName)}
	}
	codename, parts := cmp.Or(fields["VERSION_CODENAME"], fields["PRETTY_NAME"]), versionParts(release)
	grains := value.NewMap(
		"os", known.os, "os_family", known.family, "osfullname", fullName, "oscodename", codename,
		"osrelease", release, "osrelease_info", parts,
		"lsb_distrib_id", fullName, "lsb_distrib_release", release, "lsb_distrib_codename", codename,
	)
	if major, numbered := parts[0].(int64); numbered {
		grains.Set("osmajorrelease", major)
	}
	switch known.os {
	case "Ubuntu":
		return grains.Set("osfinger", fullName+"-"+release)
	case "Debian", "Raspbian", "AlmaLinux":
		fullName = known.os
	}
	return grains.Set("osfinger", fullName+"-"+value.Str(parts[0]))
}

func versionParts(version string) []any {
	var parts []any
	for part := range strings.SplitSeq(version, ".") {
		if n, err := strconv.ParseInt(part, 10, 64); err == nil {
			parts = append(parts, n)
		} else {
			parts = append(parts, part)
		}
	}
	return parts
}

// fieldsOf reads lines of the form name, separator, value.
func fieldsOf(text, separator string) map[string]string {
	fields := map[string]string{}
	for line := range strings.Lines(text) {
		name, v, _ := strings.Cut(line, separator)
		fields[strings.TrimSpace(name)] = strings.Trim(strings.TrimSpace(v), `"'`)
	}
	return fields
}
