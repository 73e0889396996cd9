package invented

import (
	"testing"

	"brine/internal/py/value"
)

func TestGrainsFollowFromTheID(t *testing.T) {
	machine := NewMachine()
	grains := func(id string, own ...any) *value.Map {
		return machine.Grains(id, "3006.9", []int{3006, 9}, value.NewMap(own...))
	}
	first, second := grains("a.ams.example", "os", "Arch", "rack", 1), grains("b", "os", "Void")
	if first.Text("host") != "a" || first.Text("fqdn") != "a.ams.example" || first.Text("os") != "Arch" || second.Text("os") != "Void" || second.Has("rack") ||
		first.Get("machine_id") == second.Get("machine_id") || !value.Equal(first, grains("a.ams.example", "os", "Arch", "rack", 1)) {
		t.Errorf("got %v\nand %v", first, second)
	}
}

func TestASystemsGrainsAgree(t *testing.T) {
	for want, given := range map[string]*value.Map{
		"['Rocky', 'RedHat', 9, 'Rocky Linux-9', '', 'x86_64', 'Linux']":      value.NewMap("os", "Rocky"),
		"['Rocky', 'RedHat', 8, 'Rocky Linux-8', '', 'x86_64', 'Linux']":      value.NewMap("os_family", "RedHat", "osrelease", "8.10"),
		"['Ubuntu', 'Debian', 22, 'Ubuntu-22.04', 'jammy', 'amd64', 'Linux']": value.NewMap("os", "Ubuntu", "osmajorrelease", 22),
		"['Debian', 'Debian', 11, 'Debian-11', 'bullseye', 'arm64', 'Linux']": value.NewMap("osrelease", 11, "osarch", "arm64"),
		"['FreeBSD', 'FreeBSD', 14, 'FreeBSD-14', '', 'amd64', 'FreeBSD']":    value.NewMap("os", "FreeBSD"),
		"['Void', 'Void', 12, 'Void-12', '', 'amd64', 'Linux']":               value.NewMap("os", "Void"),
		"['Debian', 'Debian', 12, 'Debian-12', 'bookworm', 'amd64', 'Linux']": value.NewMap("role", "web"),
	} {
		grains := NewMachine().Grains("a", "3008.3", nil, given)
		var got []any
		for _, name := range []string{"os", "os_family", "osmajorrelease", "osfinger", "oscodename", "osarch", "kernel"} {
			got = append(got, grains.Get(name))
		}
		if value.Repr(got) != want {
			t.Errorf("%s gives %s, not %s", value.Repr(given), value.Repr(got), want)
		}
	}
}
