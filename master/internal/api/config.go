package api

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	"brine/internal/py/value"
	"brine/internal/salt/saltconf"
	"brine/internal/suggest"
)

const (
	cherrypySection = "rest_cherrypy"
	tornadoSection  = "rest_tornado"

	defaultMaxBody     = 32 << 20
	defaultMaxRequests = 2000
)

// settings are one section of the master's configuration, and so one port.
type settings struct {
	tornado bool
	address string
	tls     *tls.Config // nil with disable_ssl
	prefix  string
	maxBody int64
	// enabled are the clients that may be used.
	enabled []string

	sessions      bool
	hookName      string
	openHook      bool
	authorizedIPs []string
	// loginIPs is api_acl: for each user, or "*", the addresses they may log in from.
	loginIPs *value.Map
	// origins are those that a browser may call from; "*" is any.
	origins []string
}

// readSettings leaves its mistakes for master.Err.
func readSettings(master *saltconf.Config, name string, log *slog.Logger) settings {
	section := saltconf.FromMap(saltconf.Master, name, master.Map(name))
	s := settings{
		tornado:       name == tornadoSection,
		prefix:        strings.TrimSuffix("/"+strings.Trim(section.String("root_prefix", ""), "/"), "/"),
		maxBody:       int64(section.IntBetween("max_request_body_size", defaultMaxBody, 1, 1<<30)),
		enabled:       master.Strings("netapi_enable_clients"),
		sessions:      section.Bool("enable_sessions", true),
		hookName:      strings.Trim(section.String("webhook_url", "hook"), "/"),
		openHook:      section.Bool("webhook_disable_auth", false),
		authorizedIPs: section.Strings("authorized_ips"),
		loginIPs:      readLoginIPs(section),
	}
	hostOption, origins := "host", []string{"*"}
	if s.tornado {
		hostOption, origins = "address", nil
		if !master.Has("netapi_enable_clients") { // rest_tornado does not ask for it.
			s.enabled = []string{"local", "local_async", "runner", "runner_async"}
		}
	}
	s.origins = section.Strings("cors_origin", origins...)
	if !section.Has("port") {
		section.Failf("port", "is required")
	}
	s.address = net.JoinHostPort(section.String(hostOption, "0.0.0.0"), strconv.Itoa(section.Port("port", 0)))
	if _, taken := fixedRoutes()[s.hookName]; taken || strings.Contains(s.hookName, "/") {
		section.Failf("webhook_url", "must be one path segment that no other route has")
	}
	s.tls = readTLS(section)
	// These size Python's servers.
	section.Ignore("thread_pool", "queue_size", "socket_queue_size", "backlog", "num_processes", "expire_responses", "debug")
	for _, option := range section.Unread() {
		log.Warn("This option is unknown or not supported, and has no effect", "option", name+":"+option)
	}
	if err := section.Err(); err != nil {
		master.Failf(name, "%v", err)
	}
	s.warnAboutClients(name, log)
	return s
}

func (s settings) warnAboutClients(section string, log *slog.Logger) {
	if len(s.enabled) == 0 {
		log.Warn("The API will run nothing until netapi_enable_clients lists some clients", "section", section)
	}
	for _, name := range s.enabled {
		if !slices.Contains(clientNames(), name) {
			log.Warn("netapi_enable_clients: " + suggest.Unknown("or unsupported client", name, clientNames()))
		}
	}
}

func readLoginIPs(section *saltconf.Config) *value.Map {
	acl := section.Map("api_acl")
	users := acl.Map("users")
	if acl.Len() > 0 && users.Len() == 0 {
		section.Failf("api_acl", "must have the form {users: {NAME: [ADDRESS, ...]}}")
	}
	for user, addresses := range users.Named() {
		if _, isList := addresses.([]any); !isList {
			section.Failf("api_acl", "the user %q needs a list of addresses", user)
		}
	}
	return users
}

func readTLS(section *saltconf.Config) *tls.Config {
	certificate, chain := section.String("ssl_crt", ""), section.String("ssl_chain", "")
	key := section.String("ssl_key", certificate)
	if section.Bool("disable_ssl", false) {
		return nil
	}
	pair, err := loadKeyPair(certificate, chain, key)
	if err != nil {
		section.Failf("ssl_crt", "%v", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
}

func loadKeyPair(certificateFile, chainFile, keyFile string) (tls.Certificate, error) {
	if certificateFile == "" {
		return tls.Certificate{}, errors.New("is required, with ssl_key, unless disable_ssl is True")
	}
	certificates, err := os.ReadFile(certificateFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	if chainFile != "" {
		chain, err := os.ReadFile(chainFile)
		if err != nil {
			return tls.Certificate{}, fmt.Errorf("its ssl_chain: %w", err)
		}
		certificates = slices.Concat(certificates, []byte("\n"), chain)
	}
	key, err := os.ReadFile(keyFile)
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("its ssl_key: %w", err)
	}
	return tls.X509KeyPair(certificates, key)
}
