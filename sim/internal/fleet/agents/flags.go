package agents

import (
	"net"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/spf13/pflag"

	"brine/internal/exit"
)

const (
	defaultListen = "127.0.0.1:4222"
	maxAgents     = 256

	tokenVariable    = "BRINE_NATS_TOKEN"
	userVariable     = "BRINE_NATS_USER"
	passwordVariable = "BRINE_NATS_PASSWORD"
)

// Access is the way to a NATS server. Secrets come from the environment, since a run records its flags.
type Access struct {
	URL, Credentials, CA, Certificate, Key string
}

type textFlag struct {
	name  string
	value *string
	usage string
}

func (a *Access) files() []textFlag {
	return []textFlag{
		{"nats-creds", &a.Credentials, "a NATS credentials `file`; or set " + tokenVariable + ", or " + userVariable + " and " + passwordVariable},
		{"nats-ca", &a.CA, "a `file` of certificates to verify the NATS server by"},
		{"nats-cert", &a.Certificate, "the `file` of a client certificate for NATS"},
		{"nats-key", &a.Key, "the `file` of that certificate's key"},
	}
}

func (a *Access) addTo(set *pflag.FlagSet, url, usage string) {
	set.StringVar(&a.URL, "nats", url, usage)
	for _, flag := range a.files() {
		set.StringVar(flag.value, flag.name, "", flag.usage)
	}
}

func (a *Access) validate() error {
	// The URL is not quoted back, in case it holds a password.
	server, err := url.Parse(a.URL)
	switch {
	case err != nil || server.Hostname() == "" || strings.Contains(a.URL, ",") || !slices.Contains([]string{"nats", "tls"}, server.Scheme):
		return exit.Badf("--nats takes one URL, such as nats://nats.example:4222 or tls://nats.example:4222")
	case server.User != nil:
		return exit.Badf("--nats must hold no credentials, since flags can be seen and are recorded; set %s, or %s and %s", tokenVariable, userVariable, passwordVariable)
	case (a.Certificate == "") != (a.Key == ""):
		return exit.Badf("--nats-cert and --nats-key go together")
	}
	for _, flag := range a.files() {
		if _, err := os.ReadFile(*flag.value); err != nil && *flag.value != "" {
			return exit.Badf("--%s: %w", flag.name, err)
		}
	}
	var trial nats.Options
	for _, option := range a.options() {
		if err := option(&trial); err != nil {
			return exit.Badf("%w", err)
		}
	}
	return nil
}

func (a *Access) options() []nats.Option {
	options := []nats.Option{nats.Token(os.Getenv(tokenVariable)), nats.UserInfo(os.Getenv(userVariable), os.Getenv(passwordVariable))}
	if a.Credentials != "" {
		options = append(options, nats.UserCredentials(a.Credentials))
	}
	if a.CA != "" {
		options = append(options, nats.RootCAs(a.CA))
	}
	if a.Certificate != "" {
		options = append(options, nats.ClientCert(a.Certificate, a.Key))
	}
	return options
}

// Flags spread a run over agents. The zero value keeps it in one process.
type Flags struct {
	Count int
	// Access is empty for the embedded server, which takes connections at Listen.
	Access
	Listen string
}

// AddTo declares the flags.
func (f *Flags) AddTo(set *pflag.FlagSet) {
	set.IntVar(&f.Count, "agents", 0, "share the simulated minions among this many of 'brine agent'")
	set.StringVar(&f.Listen, "nats-listen", "", "the `HOST:PORT` at which the embedded NATS server takes agents (default "+defaultListen+")")
	f.addTo(set, "", "meet the agents at the NATS server with this `URL`, and not at an embedded one")
}

// Args returns the command-line words that give these flags again.
func (f Flags) Args() (args []string) {
	if f.Count != 0 {
		args = []string{"--agents", strconv.Itoa(f.Count)}
	}
	for _, flag := range append(f.files(), textFlag{name: "nats", value: &f.URL}, textFlag{name: "nats-listen", value: &f.Listen}) {
		if *flag.value != "" {
			args = append(args, "--"+flag.name, *flag.value)
		}
	}
	return args
}

// Validate refuses flags that conflict or name what is not there. It contacts nothing.
func (f Flags) Validate() error {
	switch {
	case f == Flags{}:
		return nil
	case f.Count == 0:
		return exit.Badf("%s needs --agents N", f.Args()[0])
	case f.Count < 0 || f.Count > maxAgents:
		return exit.Badf("--agents takes a number from 1 to %d", maxAgents)
	case f.URL != "" && f.Listen != "":
		return exit.Badf("--nats-listen is for the embedded server, which --nats replaces")
	case f.URL != "":
		return f.validate()
	case f.Access != Access{}:
		return exit.Badf("--nats-creds, --nats-ca, --nats-cert and --nats-key need --nats; the embedded server takes only %s", tokenVariable)
	}
	_, err := f.listenAddress()
	return err
}

func (f Flags) listenAddress() (netip.AddrPort, error) {
	if f.Listen == "" {
		return netip.ParseAddrPort(defaultListen)
	}
	address, err := netip.ParseAddrPort(f.Listen)
	switch {
	case err != nil || address.Port() == 0:
		return address, exit.Badf("--nats-listen takes an IP address and a port, such as %s", net.JoinHostPort("0.0.0.0", "4222"))
	case !address.Addr().IsLoopback() && os.Getenv(tokenVariable) == "":
		return address, exit.Badf("--nats-listen %s would let anyone who can reach it use the run's master: set %s, here and for each agent", f.Listen, tokenVariable)
	}
	return address, nil
}

// AgentFlags are those of `brine agent`.
type AgentFlags struct {
	Access
	// Master is the one host besides NATS that the agent may connect to.
	Master string
	Once   bool
}

// AddTo declares the flags.
func (f *AgentFlags) AddTo(set *pflag.FlagSet) {
	f.addTo(set, "nats://"+defaultListen, "the `URL` of the NATS server, a run's embedded one or your own")
	set.StringVar(&f.Master, "master", "", "let runs with this `host` as their --master or --master-listen have the agent connect to it")
	set.BoolVar(&f.Once, "once", false, "end after one share")
}
