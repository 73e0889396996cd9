// Package invented makes up the grains of hosts that do not exist.
package invented

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"
	"sync"

	"brine/internal/py/value"
)

// Machine is the server that a simulated minion claims to be, with Debian unless it says
// otherwise. A master handles all of the grains for each pillar, so there are about as
// many, and as large, as a real minion has.
type Machine struct {
	common *value.Map
	mu     sync.Mutex
	// byNames has a first minion's grains for each set of own ones. Others with those names share its index.
	byNames map[string]*value.Map
}

// NewMachine builds the grains that all minions share.
func NewMachine() *Machine {
	words := func(text string) any { return value.From(strings.Fields(text)) }
	const path = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	return &Machine{byNames: map[string]*value.Map{}, common: value.NewMap(
		"simulated", true, "cwd", "/", "domain", "example.test", "shell", "/bin/sh", "ps", "ps -efHww", "path", path,
		"systempath", value.From(strings.Split(path, ":")), "init", "systemd", "virtual", "kvm", "transactional", false, "efi", false,
		"kernel", "Linux", "kernelrelease", "6.1.0-18-amd64", "kernelversion", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.76-1",
		"kernelparams", []any{words("BOOT_IMAGE /boot/vmlinuz-6.1.0-18-amd64"), words("root /dev/vda1"), words("console ttyS0")},
		"os", "Debian", "os_family", "Debian", "osfullname", "Debian GNU/Linux", "oscodename", "bookworm", "osrelease", "12",
		"osmajorrelease", 12, "osrelease_info", []any{int64(12)}, "osfinger", "Debian-12", "osarch", "amd64",
		"lsb_distrib_id", "Debian GNU/Linux", "lsb_distrib_release", "12", "lsb_distrib_codename", "bookworm",
		"cpuarch", "x86_64", "num_cpus", 4, "cpu_model", "Simulated CPU @ 2.50GHz", "cpu_flags", words(cpuFlags),
		"mem_total", 7951, "swap_total", 0, "num_gpus", 0, "gpus", []any{}, "disks", words("vda"), "ssds", []any{},
		"manufacturer", "brine", "productname", "Simulated minion", "biosversion", "1.0", "biosreleasedate", "01/01/2020",
		"username", "root", "uid", 0, "groupname", "root", "gid", 0, "pid", 1000, "fqdns", []any{}, "fqdn_ip6", []any{}, "ipv6", words("::1"),
		"locale_info", value.NewMap("defaultlanguage", "en_US", "defaultencoding", "UTF-8", "detectedencoding", "utf-8", "timezone", "UTC"),
		"dns", value.NewMap("nameservers", words("198.18.0.1"), "ip4_nameservers", words("198.18.0.1"), "ip6_nameservers", []any{},
			"sortlist", []any{}, "domain", "", "search", words("example.test"), "options", []any{}),
		"pythonexecutable", "/opt/saltstack/salt/bin/python3", "pythonversion", []any{int64(3), int64(10), int64(14), "final", int64(0)},
		"pythonpath", words("/opt/saltstack/salt /opt/saltstack/salt/lib/python3.10 /opt/saltstack/salt/lib/python3.10/site-packages"),
		"saltpath", "/opt/saltstack/salt/lib/python3.10/site-packages/salt", "zmqversion", "4.3.4",
	)}
}

const cpuFlags = `fpu vme de pse tsc msr pae mce cx8 apic sep mtrr pge mca cmov pat pse36 clflush mmx fxsr sse sse2 ss ht syscall nx
pdpe1gb rdtscp lm constant_tsc rep_good nopl xtopology nonstop_tsc cpuid tsc_known_freq pni pclmulqdq ssse3 fma cx16 pcid sse4_1 sse4_2
x2apic movbe popcnt aes xsave avx f16c rdrand hypervisor lahf_lm abm 3dnowprefetch ssbd ibrs ibpb stibp fsgsbase tsc_adjust bmi1 avx2
smep bmi2 erms invpcid avx512f avx512dq rdseed adx smap clflushopt clwb avx512cd avx512bw avx512vl xsaveopt xsavec xgetbv1 xsaves arat`

// Grains returns one minion's grains, with own on top. Names and addresses follow from the id, and the system from own.
func (m *Machine) Grains(id, saltVersion string, saltNumbers []int, own *value.Map) *value.Map {
	sum := sha256.Sum256([]byte(id))
	host, domain, _ := strings.Cut(id, ".")
	domain, own = cmp.Or(domain, "example.test"), WithSystem(own)
	// 198.18.0.0/15 is set aside for benchmarks.
	address := fmt.Sprintf("198.%d.%d.%d", 18+sum[0]&1, sum[1], sum[2])
	loopback, external := []any{"127.0.0.1"}, []any{address}
	interfaces := value.NewMap("lo", loopback, "eth0", external)
	version := make([]any, len(saltNumbers))
	for i, number := range saltNumbers {
		version[i] = int64(number)
	}
	added := value.NewMap("id", id, "host", host, "nodename", host, "localhost", host, "domain", domain, "fqdn", host+"."+domain,
		"ipv4", []any{"127.0.0.1", address}, "fqdn_ip4", external, "ip4_interfaces", interfaces, "ip_interfaces", interfaces,
		"machine_id", hex.EncodeToString(sum[16:]), "server_id", int64(binary.BigEndian.Uint32(sum[4:])>>1),
		"saltversion", saltVersion, "saltversioninfo", version)
	return m.firstWith(added, own).Variant().Update(added).Update(own)
}

// maxNameSets bounds what a fleet of all different minions keeps.
const maxNameSets = 256

// firstWith returns grains that have just the names of all three maps.
func (m *Machine) firstWith(added, own *value.Map) *value.Map {
	m.mu.Lock()
	defer m.mu.Unlock()
	names := strings.Join(own.Names(), "\x00")
	first := m.byNames[names]
	if first == nil {
		if first = m.common.Copy().Update(added).Update(own); len(m.byNames) < maxNameSets {
			m.byNames[names] = first
		}
	}
	return first
}
