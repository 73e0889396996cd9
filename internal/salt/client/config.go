package client

import (
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"brine/internal/salt/bus"
	"brine/internal/salt/match"
	"brine/internal/salt/saltconf"
	"brine/internal/wire/transport"
)

// FromConfig returns the options for reaching, from its own host, the master with
// this configuration. Mistakes are left for config.Err.
func FromConfig(config *saltconf.Config) Options {
	kind, err := transport.ParseKind(config.String("transport", ""))
	if err != nil {
		config.Failf("transport", "%v", err)
	}
	bound := net.JoinHostPort(strings.Trim(config.String("interface", ""), "[]"), strconv.Itoa(config.Port("ret_port", 4506)))
	return Options{
		Master:         transport.Endpoint{Kind: kind, Address: LocalAddress(bound), TLS: config.TLS()},
		Bus:            bus.FromConfig(config),
		Credentials:    localKey(config),
		Nodegroups:     match.Nodegroups(config),
		RequestTimeout: config.Seconds("publish_timeout", 30*time.Second),
		Timeout:        config.Seconds("timeout", 5*time.Second),
		GatherTimeout:  config.Seconds("gather_job_timeout", 10*time.Second),
	}
}

// LocalAddress returns where this host reaches a port that is bound at host:port.
func LocalAddress(bound string) string {
	switch host, port, _ := net.SplitHostPort(bound); host {
	case "", "0.0.0.0":
		return net.JoinHostPort("127.0.0.1", port)
	case "::":
		// Go also shows 0.0.0.0 this way, and with no host it tries both families.
		return net.JoinHostPort("", port)
	}
	return bound
}

// localKey finds the key that the master wrote for this user. Root borrows that
// of the user whom the master runs as.
func localKey(config *saltconf.Config) Credentials {
	fileOf := func(name string) string { return filepath.Join(config.CacheDir(), "."+name+"_key") }
	name := config.String("user", "root")
	if me, err := user.Current(); err == nil && me.Username != "root" {
		if _, err := os.Stat(fileOf(me.Username)); err == nil {
			name = me.Username
		}
	}
	return Credentials{KeyFile: fileOf(name), User: name}
}
