package grains

import (
	"cmp"
	"os"
	"runtime"
	"strconv"
	"strings"

	"brine/internal/py/value"
)

func platform() *value.Map {
	grains := Release(cmp.Or(read("/etc/os-release"), read("/usr/lib/os-release")))
	cpu, memory := fieldsOf(read("/proc/cpuinfo"), ":"), fieldsOf(read("/proc/meminfo"), ":")
	grains.Set("osarch", kernel().Get("cpuarch"))
	if grains.Text("os_family") == "Debian" {
		// Debian names most architectures as Go does.
		other := map[string]string{"386": "i386", "arm": "armhf", "ppc64le": "ppc64el"}
		grains.Set("osarch", cmp.Or(other[runtime.GOARCH], runtime.GOARCH))
	}
	if id := read("/etc/machine-id"); id != "" {
		grains.Set("machine_id", id)
	}
	first := read("/proc/1/comm")
	if first != "systemd" && first != "runit" {
		first = "unknown"
	}
	return grains.Update(value.NewMap(
		"cpu_model", cmp.Or(cpu["model name"], "Unknown"), "cpu_flags", strings.Fields(cmp.Or(cpu["flags"], cpu["Features"])),
		"mem_total", mebibytes(memory["MemTotal"]), "swap_total", mebibytes(memory["SwapTotal"]),
		"init", first, "ps", "ps -efHww",
	))
}

// read gives "" for a file that this host lacks or hides.
func read(path string) string {
	data, _ := os.ReadFile(path)
	return strings.TrimSpace(string(data))
}

func mebibytes(field string) int {
	kibibytes, _ := strconv.Atoi(strings.TrimSuffix(field, " kB"))
	return kibibytes / 1024
}
