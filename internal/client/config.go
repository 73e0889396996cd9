package client

import (
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"time"

	"brine/internal/bus"
	"brine/internal/match"
	"brine/internal/saltconf"
	"brine/internal/transport"
)

// FromConfig returns the options for reaching, from its own host, the master with
// this configuration. Mistakes are left for config.Err.
func FromConfig(config *saltconf.Config) Options {
	kind, err := transport.ParseKind(config.String("transport", ""))
	if err != nil {
		config.Failf("transport", "%v", err)
	}
	host := config.String("interface", "0.0.0.0")
	switch host {
	case "0.0.0.0", "":
		host = "127.0.0.1"
	case "::", "[::]":
		host = "::1"
	}
	return Options{
		Master:         transport.Endpoint{Kind: kind, Address: net.JoinHostPort(host, strconv.Itoa(config.Port("ret_port", 4506)))},
		Bus:            bus.FromConfig(config),
		Credentials:    localKey(config),
		Nodegroups:     match.Nodegroups(config),
		RequestTimeout: config.Seconds("publish_timeout", 30*time.Second),
		Timeout:        config.Seconds("timeout", 5*time.Second),
		GatherTimeout:  config.Seconds("gather_job_timeout", 10*time.Second),
	}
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
