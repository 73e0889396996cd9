package deploy

import (
	"net"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"brine/internal/exit"
	"brine/internal/wire/transport"
)

// The environment variables that hold the credentials for --api. The first three are also pepper's.
const (
	UserVariable     = "SALTAPI_USER"
	PasswordVariable = "SALTAPI_PASS"
	EauthVariable    = "SALTAPI_EAUTH"
	CAVariable       = "SALTAPI_CA_FILE"
)

// Flags choose a target. The zero value is the built-in master and minion.
type Flags struct {
	Salt, SaltMaster, SaltMinion, Python string
	FileRoot, PillarRoot, MasterOverlay  string
	MasterConfig, MasterListen           string
	Master, API, Transport               string
	RetPort                              int
	InMemory                             bool
	// PythonPackages are requirements to install beside Salt.
	PythonPackages []string

	// MasterQuirks and MinionQuirks go to built-in daemons. AddTo has no flag for them.
	MasterQuirks, MinionQuirks []string
	// Executable is the brine binary that built-in daemons run; "" means this one.
	Executable string
	// KeepBytecode has a Salt in a virtualenv keep what it compiles in brine's cache. Bench sets it.
	KeepBytecode bool
}

type textFlag struct {
	name  string
	value *string
	usage string
}

func (f *Flags) texts() []textFlag {
	return []textFlag{
		{"salt", &f.Salt, "run real Salt: a `release` such as 3008.3, or the folder of a virtualenv, onedir or checkout"},
		{"salt-master", &f.SaltMaster, "as --salt, a `release` or folder for the master only"},
		{"salt-minion", &f.SaltMinion, "as --salt, a `release` or folder for the minions only"},
		{"python", &f.Python, "the Python `interpreter` to install Salt on"},
		{"file-root", &f.FileRoot, "a `folder` of your own states and files for the master to serve"},
		{"pillar-root", &f.PillarRoot, "a `folder` of your own pillar files"},
		{"master-overlay", &f.MasterOverlay, "a master's configuration `file` or folder, with its master.d and includes, laid over the scenario's options"},
		{"master-listen", &f.MasterListen, "the IP `address` at which the master that brine starts listens, for agents to connect straight to"},
		{"master-config", &f.MasterConfig, "use the master that is running on this host, with its configuration in `folder`"},
		{"master", &f.Master, "use the master that is running on `host` (needs --api)"},
		{"api", &f.API, "the `URL` of a running master's salt-api; credentials come from " + UserVariable + ", " + PasswordVariable + " and " + EauthVariable},
		{"transport", &f.Transport, "the `transport` of the --master: zeromq (default) or tcp"},
	}
}

// AddTo declares the flags.
func (f *Flags) AddTo(set *pflag.FlagSet) {
	for _, flag := range f.texts() {
		set.StringVar(flag.value, flag.name, "", flag.usage)
	}
	set.StringArrayVar(&f.PythonPackages, "python-package", nil, "a `requirement` to install beside Salt, such as GitPython for gitfs (repeatable)")
	set.IntVar(&f.RetPort, "ret-port", 0, "the request `port` of the --master (default 4506)")
	set.BoolVar(&f.InMemory, "in-memory", false, "connect simulated minions to the built-in master in memory (default: only if there are too many for TCP)")
}

// Args returns the command-line words that give these flags again, without the quirks.
func (f Flags) Args() []string {
	var args []string
	for _, flag := range f.texts() {
		if *flag.value != "" {
			args = append(args, "--"+flag.name, *flag.value)
		}
	}
	for _, requirement := range f.PythonPackages {
		args = append(args, "--python-package", requirement)
	}
	if f.RetPort != 0 {
		args = append(args, "--ret-port", strconv.Itoa(f.RetPort))
	}
	if f.InMemory {
		args = append(args, "--in-memory")
	}
	return args
}

// Attached reports whether the flags name a master that is running already.
func (f Flags) Attached() bool { return f.Master != "" || f.MasterConfig != "" }

// Validate refuses flags that conflict or name what is not there. It installs and contacts nothing.
func (f Flags) Validate() error {
	for _, check := range []func() error{f.validateCombination, f.validateRemote, f.validateFolders} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (f Flags) validateCombination() error {
	realMaster, realMinion := f.Salt != "" || f.SaltMaster != "", f.Salt != "" || f.SaltMinion != ""
	for _, rule := range []struct {
		broken bool
		text   string
	}{
		{f.Master != "" && f.MasterConfig != "", "--master and --master-config each name a running master; give one"},
		{f.Attached() && (realMaster || realMinion), "--salt, --salt-master and --salt-minion start Salt, so they cannot go with a running master (--master, --master-config)"},
		{f.Attached() && f.FileRoot+f.PillarRoot+f.MasterOverlay != "", "--file-root, --pillar-root and --master-overlay are for a master that brine starts, not for a running one"},
		{f.Salt != "" && f.SaltMaster+f.SaltMinion != "", "--salt sets both sides; for mixed versions give --salt-master and --salt-minion"},
		{f.Python != "" && !realMaster && !realMinion, "--python needs --salt, --salt-master or --salt-minion"},
		{len(f.PythonPackages) > 0 && !realMaster && !realMinion, "--python-package needs --salt, --salt-master or --salt-minion"},
		{f.Master != "" && f.API == "", "--master needs --api URL, through which jobs, events and keys go; for a master on this host use --master-config"},
		{f.API != "" && !f.Attached(), "--api needs --master or --master-config; for a master that brine starts, set master.api in the scenario"},
		{f.Master == "" && (f.RetPort != 0 || f.Transport != ""), "--ret-port and --transport describe a --master; any other takes them from its configuration (--set master.config.transport=tcp)"},
		{f.MasterListen != "" && (f.Attached() || f.InMemory), "--master-listen is for a master that brine starts, and that minions reach over TCP"},
		{f.MasterListen != "" && !isOwnAddress(f.MasterListen), "--master-listen takes one of this machine's IPv4 addresses, such as 10.0.0.5"},
		{f.InMemory && (realMaster || f.Attached()), "--in-memory is for the built-in master, which this run does not use"},
		{len(f.MasterQuirks) > 0 && (realMaster || f.Attached()), "quirk " + strings.Join(f.MasterQuirks, ", ") + " is for the built-in master, which this run does not use"},
	} {
		if rule.broken {
			return exit.Badf("%s", rule.text)
		}
	}
	return nil
}

func isOwnAddress(text string) bool {
	address, err := netip.ParseAddr(text)
	own, _ := net.InterfaceAddrs() // Without the list, only loopback is known to be this machine's.
	return err == nil && address.Is4() && (address.IsLoopback() || slices.ContainsFunc(own, func(a net.Addr) bool { return strings.HasPrefix(a.String(), text+"/") }))
}

func (f Flags) validateRemote() error {
	if f.RetPort < 0 || f.RetPort > 65535 {
		return exit.Badf("--ret-port %d is not a port", f.RetPort)
	}
	if strings.Count(f.Master, ":") == 1 || strings.ContainsAny(f.Master, "/@ []") {
		return exit.Badf("--master takes a bare host name or address; give the port with --ret-port")
	}
	if f.Transport != "" {
		if _, err := transport.ParseKind(f.Transport); err != nil {
			return exit.Badf("--transport: %w", err)
		}
	}
	if f.API == "" {
		return nil
	}
	// The URL is not quoted back, in case it holds a password.
	api, err := url.Parse(f.API)
	if err != nil || api.Host == "" || api.Scheme != "http" && api.Scheme != "https" {
		return exit.Badf("--api takes a URL such as https://master.example:8000")
	}
	if api.User != nil {
		return exit.Badf("--api must hold no credentials, since the run records its flags; set %s and %s", UserVariable, PasswordVariable)
	}
	return nil
}

func (f Flags) validateFolders() error {
	for _, flag := range [][2]string{{"file-root", f.FileRoot}, {"pillar-root", f.PillarRoot}, {"master-config", f.MasterConfig}} {
		if flag[1] == "" {
			continue
		}
		if _, err := os.ReadDir(flag[1]); err != nil {
			return exit.Badf("--%s needs a folder: %w", flag[0], err)
		}
	}
	return nil
}
