package core

import (
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/saltconf"
	"brine/internal/wire/channel"
	"brine/internal/wire/crypt"
	"brine/internal/wire/transport"
	"brine/minion/internal/schedule"
)

// Settings are the options that the core acts on. Many minions can share them.
type Settings struct {
	// Line needs its Dial and Shared set.
	Line channel.Options

	failover, randomMaster          bool
	aliveInterval, failbackInterval time.Duration

	authTimeout                       time.Duration // 0 leaves it to the release.
	authTries                         int
	acceptanceWait, acceptanceWaitMax time.Duration
	rejectedRetry                     bool
	reconDefault, reconMax            time.Duration
	tcpBackoff                        time.Duration
	reconRandomize                    bool
	startupDelay, pingInterval        time.Duration

	requestTimeout                  time.Duration
	requestTries, returnTries       int
	returnTimeout, returnTimeoutMax time.Duration

	processCountMax, jobQueueMax, jidMemory int
	executors                               []string
	splayTime                               time.Duration
	orderedCompounds                        bool

	legacyStartEvent                 bool
	startEventGrains, autosignGrains []string
	saltenv, pillarenv               any
	nodegroups, schedule             *value.Map
	startupJob                       *value.Map
	mineInterval                     time.Duration // 0 with the mine off.
	hasMineFunctions                 bool
}

// ReadSettings reads the core's options. Mistakes go to config.Err.
func ReadSettings(config *saltconf.Config) *Settings {
	s := &Settings{}
	s.readLine(config)
	s.readMasters(config)
	s.readTimers(config)
	s.readJobs(config)
	s.readOwnJobs(config)
	return s
}

func (s *Settings) readLine(config *saltconf.Config) {
	var err error
	if s.Line.Transport, err = transport.ParseKind(config.String("transport", string(transport.ZeroMQ))); err != nil {
		config.Failf("transport", "%v", err)
	}
	s.Line.Cipher = crypt.Cipher(config.Choice("encryption_algorithm", string(crypt.OAEPSHA1), string(crypt.OAEPSHA224)))
	s.Line.Signing = crypt.Signing(config.Choice("signing_algorithm", string(crypt.PKCS1SHA1), string(crypt.PKCS1SHA224)))
	s.Line.Filtering = config.Bool("zmq_filtering", false)
	s.Line.SignRequests = config.Bool("minion_sign_messages", false)
	s.Line.VerifyPublishes = config.Bool("sign_pub_messages", false)
	s.autosignGrains = config.Strings("autosign_grains")
	s.Line.TLS = config.TLS()
}

func (s *Settings) readMasters(config *saltconf.Config) {
	s.failover = config.Choice("master_type", "str", "failover") == "failover"
	random, shuffle := config.Bool("random_master", false), config.Bool("master_shuffle", false)
	s.randomMaster = random || shuffle
	s.aliveInterval = config.Seconds("master_alive_interval", 0)
	if interval := config.Seconds("master_failback_interval", 0); config.Bool("master_failback", false) {
		if s.failbackInterval = interval; interval == 0 {
			s.failbackInterval = s.aliveInterval
		}
	}
}

func (s *Settings) readTimers(config *saltconf.Config) {
	const mostTries = 1000
	s.authTimeout = config.Seconds("auth_timeout", 0)
	s.authTries = max(1, config.IntBetween("auth_tries", 7, 0, mostTries))
	s.acceptanceWait = config.Seconds("acceptance_wait_time", 10*time.Second)
	s.acceptanceWaitMax = config.Seconds("acceptance_wait_time_max", 0)
	s.rejectedRetry = config.Bool("rejected_retry", false)
	s.reconDefault = config.Duration("recon_default", time.Millisecond, time.Second)
	s.reconMax = config.Duration("recon_max", time.Millisecond, 10*time.Second)
	s.tcpBackoff = config.Seconds("tcp_reconnect_backoff", time.Second)
	s.reconRandomize = config.Bool("recon_randomize", true)
	s.startupDelay = config.Seconds("random_startup_delay", 0)
	s.pingInterval = config.Duration("ping_interval", time.Minute, 0)
	s.requestTimeout = max(shortestWait, config.Seconds("request_channel_timeout", time.Minute))
	s.requestTries = config.IntBetween("request_channel_tries", 3, 1, mostTries)
	s.returnTries = config.IntBetween("return_retry_tries", 3, 1, mostTries)
	s.returnTimeout = max(shortestWait, config.Seconds("return_retry_timer", 5*time.Second))
	s.returnTimeoutMax = max(s.returnTimeout, config.Seconds("return_retry_timer_max", 10*time.Second))
}

func (s *Settings) readJobs(config *saltconf.Config) {
	const most = 1_000_000
	s.processCountMax = config.IntBetween("process_count_max", -1, -1, most)
	s.jobQueueMax = config.IntBetween("job_queue_max", 10_000, 0, most)
	s.jidMemory = config.IntBetween("minion_jid_queue_hwm", 100, 1, most)
	s.executors = config.Strings("module_executors")
	if _, err := splays(s.executors); err != nil {
		config.Failf("module_executors", "%v", err)
	}
	s.splayTime = config.Seconds("splaytime", 300*time.Second)
	s.orderedCompounds = config.Bool("multifunc_ordered", false)
	s.nodegroups = config.Map("nodegroups")
	s.saltenv, s.pillarenv = config.Raw("saltenv"), config.Raw("pillarenv")
	if s.saltenv == nil {
		s.saltenv = config.Raw("environment")
	}
	if config.Bool("pillarenv_from_saltenv", false) && s.pillarenv == nil {
		s.pillarenv = s.saltenv
	}
}

// readOwnJobs reads what the minion does without being asked.
func (s *Settings) readOwnJobs(config *saltconf.Config) {
	s.legacyStartEvent = config.Bool("enable_legacy_startup_events", true)
	s.startEventGrains = config.Strings("start_event_grains")
	s.schedule = config.Map("schedule")
	if _, err := schedule.Parse(s.schedule); err != nil {
		config.Failf("schedule", "%v", err)
	}
	if interval := config.Duration("mine_interval", time.Minute, time.Hour); config.Bool("mine_enabled", true) {
		s.mineInterval = interval
	}
	s.hasMineFunctions = value.Truthy(config.Raw("mine_functions"))
	switch config.Choice("startup_states", "", "highstate", "sls", "top") {
	case "highstate":
		s.startupJob = value.NewMap("fun", "state.highstate", "arg", []any{})
	case "sls":
		s.startupJob = value.NewMap("fun", "state.sls", "arg", []any{value.From(config.Strings("sls_list"))})
	case "top":
		s.startupJob = value.NewMap("fun", "state.top", "arg", []any{config.String("top_file", "")})
	}
}

// Failover reports whether a minion uses its masters one at a time.
func (s *Settings) Failover() bool { return s.failover }
