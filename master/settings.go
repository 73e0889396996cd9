package master

import (
	"crypto"
	"crypto/tls"
	"os"
	"os/user"
	"slices"
	"time"

	"brine/internal/control"
	"brine/internal/exit"
	"brine/internal/py/value"
	"brine/internal/salt/bus"
	"brine/internal/salt/match"
	"brine/internal/salt/pillar"
	"brine/internal/salt/roots"
	"brine/internal/salt/saltconf"
	"brine/internal/wire/crypt"
	"brine/internal/wire/transport"
	"brine/master/internal/eauth"
	"brine/master/internal/fileserver"
	"brine/master/internal/keys"
)

// settings are Salt's options, read and checked.
type settings struct {
	keySettings
	user, sockDir, pidFile, controlSocket string

	transport                transport.Kind
	tls                      *tls.Config
	host                     string
	requestPort, publishPort int
	filtering                bool
	workers, minimumVersion  int
	bus                      bus.Endpoint
	maxEventSize             int

	rootKey                  string
	keyBits                  int
	signingKeyName           string // empty unless master_sign_pubkey
	signPublishes            crypt.Signing
	autoKeys                 keys.Auto
	openMode, allowRevoke    bool
	pingOnRotate             bool
	sessionLife, requestLife time.Duration

	keepJobs, loopInterval, timeout, gatherTimeout time.Duration
	keepReturns, keepRunnerReturns                 bool
	keepMinionData, keepMine                       bool
	presenceEvents                                 bool
	reactor                                        reactorSettings
	authEvents, dataEvents                         bool

	nodegroups, peer, peerRun, mineReaders *value.Map
	bannedUsers, bannedFunctions           []string
	// forMinions is the answer to _master_opts, but for the environments.
	forMinions *value.Map
	masterID   any

	files   fileserver.Server
	pillars *pillar.Compiler
}

// keySettings are all that managing keys needs, with or without a running master.
type keySettings struct {
	id, pkiDir, cacheDir     string
	hash                     crypto.Hash
	rotateOnRevoke, keepData bool
}

// configure reads every option and touches nothing, so that a mistake leaves a running master alone.
func (m *Master) configure(options Options) error {
	var err error
	if m.quirks, err = parseQuirks(options.Quirks); err != nil {
		return err
	}
	config, s := options.Config, &m.settings
	s.keySettings = readKeySettings(config)
	s.readProcess(config)
	s.readNetwork(config)
	s.readTrust(config)
	s.readJobs(config)
	s.readContent(config)
	s.autoKeys.Log = m.log
	s.pillars = pillar.FromConfig(config, m.log)
	m.eauth = eauth.New(config, s.rootKey, m.clock.Now, m.log)
	m.configureAPI(config)
	m.judgeUnread(config)
	if err := config.Err(); err != nil {
		return exit.Badf("%w", err)
	}
	return nil
}

func readKeySettings(config *saltconf.Config) keySettings {
	host, _ := os.Hostname()
	hash, err := crypt.HashType(config.String("hash_type", "sha256"))
	if err != nil {
		config.Failf("hash_type", "%v", err)
	}
	config.Choice("keys.cache_driver", "localfs_key")
	return keySettings{
		id:             config.String("id", host+"_master"),
		pkiDir:         config.PKIDir(),
		cacheDir:       config.CacheDir(),
		hash:           hash,
		rotateOnRevoke: config.Bool("rotate_aes_key", true),
		keepData:       config.Bool("preserve_minion_cache", false),
	}
}

func (s *settings) readProcess(config *saltconf.Config) {
	s.user = "root"
	if current, err := user.Current(); err == nil {
		s.user = current.Username
	}
	if wanted := config.String("user", s.user); wanted != s.user {
		config.Failf("user", "changing user is not supported: start brine as %s, not as %s", wanted, s.user)
	}
	s.sockDir, s.pidFile = config.SockDir(), config.PIDFile()
	s.controlSocket = config.String(control.Option, "")
	s.workers = config.IntBetween("worker_threads", 5, 1, 4096)
	s.loopInterval = max(config.Seconds("loop_interval", time.Minute), time.Second)
}

func (s *settings) readNetwork(config *saltconf.Config) {
	var err error
	if s.transport, err = transport.ParseKind(config.String("transport", "zeromq")); err != nil {
		config.Failf("transport", "%v", err)
	}
	s.tls, s.host = config.TLS(), "0.0.0.0"
	if config.Bool("ipv6", false) {
		s.host = "::"
	}
	s.host = config.String("interface", s.host)
	s.requestPort, s.publishPort = config.Port("ret_port", 4506), config.Port("publish_port", 4505)
	s.filtering = config.Bool("zmq_filtering", false)
	s.bus = bus.FromConfig(config)
	s.maxEventSize = config.IntBetween("max_event_size", bus.DefaultMaxEventSize, 1, transport.MaxMessage)
	s.authEvents, s.dataEvents = config.Bool("auth_events", true), config.Bool("minion_data_cache_events", true)
}

func (s *settings) readTrust(config *saltconf.Config) {
	s.rootKey = crypt.NewKey().Secret()
	s.minimumVersion = config.IntBetween("minimum_auth_version", 3, 0, 3)
	s.keyBits = config.IntBetween("keysize", crypt.KeyBits, crypt.KeyBits, 16384)
	if name := config.String("master_sign_key_name", "master_sign"); config.Bool("master_sign_pubkey", false) {
		s.signingKeyName = name
	}
	signing := config.Choice("publish_signing_algorithm", string(crypt.PKCS1SHA1), string(crypt.PKCS1SHA224))
	if config.Bool("sign_pub_messages", true) {
		s.signPublishes = crypt.Signing(signing)
	}
	s.autoKeys = keys.Auto{
		AcceptAll:  config.Bool("auto_accept", false),
		SignFile:   config.Path("autosign_file", ""),
		RejectFile: config.Path("autoreject_file", ""),
		PKIDir:     s.pkiDir,
		TicketLife: config.Duration("autosign_timeout", time.Minute, 2*time.Hour),
	}
	s.openMode, s.allowRevoke = config.Bool("open_mode", false), config.Bool("allow_minion_key_revoke", true)
	s.pingOnRotate = config.Bool("ping_on_rotate", false)
	s.sessionLife, s.requestLife = config.Seconds("publish_session", 24*time.Hour), config.Seconds("request_server_ttl", 0)
	s.peer, s.peerRun, s.mineReaders = config.Map("peer"), config.Map("peer_run"), config.Map("mine_get")
	for field, banned := range config.Map("publisher_acl_blacklist").Named() {
		names := saltconf.FromMap(saltconf.Master, "", value.NewMap(field, banned))
		s.bannedUsers = append(s.bannedUsers, names.Strings("users")...)
		s.bannedFunctions = append(s.bannedFunctions, names.Strings("modules")...)
		if names.Err() != nil || len(names.Unread()) > 0 {
			config.Failf("publisher_acl_blacklist", "takes the lists users and modules; %q is not such a list", field)
		}
	}
}

func (s *settings) readJobs(config *saltconf.Config) {
	s.keepJobs = config.Seconds("keep_jobs_seconds", config.Duration("keep_jobs", time.Hour, 24*time.Hour))
	s.keepReturns, s.keepRunnerReturns = config.Bool("job_cache", true), config.Bool("runner_returns", true)
	s.keepMinionData = config.Bool("minion_data_cache", true)
	s.keepMine = config.Bool("enforce_mine_cache", false) || s.keepMinionData
	s.timeout, s.gatherTimeout = config.Seconds("timeout", 5*time.Second), config.Seconds("gather_job_timeout", 10*time.Second)
	s.nodegroups = match.Nodegroups(config)
	s.presenceEvents, s.reactor = config.Bool("presence_events", false), readReactor(config)
	s.masterID = config.Raw("master_id")
}

func (s *settings) readContent(config *saltconf.Config) {
	s.files = fileserver.Server{
		Roots:     roots.Files(config),
		HashType:  config.String("hash_type", "sha256"),
		ChunkSize: config.IntBetween("file_buffer_size", 1<<20, 1, transport.MaxMessage/2),
	}
	s.forMinions = value.NewMap(
		"top_file_merging_strategy", "merge", "env_order", []any{}, "default_top", "base",
		"renderer", "jinja|yaml", "failhard", false, "state_top", "top.sls", "state_top_saltenv", nil,
		"state_auto_order", true, "state_events", false, "state_aggregate", false,
		"jinja_env", value.NewMap(), "jinja_sls_env", value.NewMap(), "jinja_lstrip_blocks", false, "jinja_trim_blocks", false,
	)
	for _, name := range s.forMinions.Names() {
		if given := config.Raw(name); given != nil {
			s.forMinions.Set(name, given)
		}
	}
	s.forMinions.Set("nodegroups", s.nodegroups.Copy())
	// Without roots among the backends, Salt would serve nothing from file_roots.
	for _, backend := range config.Strings("fileserver_backend", "roots") {
		if backend != "roots" {
			config.Failf("fileserver_backend", "only roots is supported, not %q", backend)
		}
	}
}

// judgeUnread stops the start for an unsupported option that would tighten
// security, since ignoring it would betray its author, and warns of any other.
func (m *Master) judgeUnread(config *saltconf.Config) {
	config.Ignore(harmlessOptions()...)
	if config.Int("auth_mode", 1) != 1 {
		config.Failf("auth_mode", "only mode 1 is supported")
	}
	for _, path := range config.Absent() {
		m.log.Warn("Going on without a configuration file that does not exist", "file", path)
	}
	for _, name := range config.Unread() {
		if !slices.Contains(protectiveOptions(), name) {
			m.log.Warn("Ignoring an option that is unknown or not supported", "option", name, "file", config.Source(name))
		} else if value.Truthy(config.Raw(name)) {
			config.Failf(name, "is not supported, and ignoring it would weaken security")
		}
	}
}

func protectiveOptions() []string {
	return []string{
		"fips_mode", "key_pass", "signing_key_pass", "master_use_pubkey_signature", "max_minions",
		"require_minion_sign_messages", "drop_messages_signature_fail", "request_server_aes_session",
		"sudo_acl", "client_acl_blacklist", "eauth_acl_module", "cluster_id", "cluster_pki_dir",
		"decrypt_pillar", "renderer_whitelist", "renderer_blacklist",
	}
}

// harmlessOptions tune what this master does not have, or are read by clients alone.
func harmlessOptions() []string {
	return []string{
		"key_logfile", "enable_fqdns_grains", "enable_gpu_grains", "verify_env", "max_open_files",
		"zmq_backlog", "sock_pool_size", "con_cache", "key_cache", "worker_pools", "worker_pools_enabled",
		"publish_timeout", "show_timeout", "show_jid", "cli_summary", "color", "output", "state_output", "state_verbose",
		"log_fmt_console", "log_fmt_logfile", "log_datefmt", "log_datefmt_logfile",
	}
}
