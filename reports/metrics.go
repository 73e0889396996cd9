package reports

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"brine/internal/event"
	"brine/internal/safetext"
	"brine/sim/history"
)

// Metrics follows a run, and serves its state to Prometheus. It is safe for concurrent use.
type Metrics struct {
	http.Handler
	state   live
	latency *prometheus.HistogramVec

	mu      sync.Mutex
	daemons map[string]*daemonSample
}

// daemonSample sums the processes of a daemon's latest sampling.
type daemonSample struct {
	at        time.Duration
	processes int
	history.Usage
}

// NewMetrics returns metrics that are empty until Begin.
func NewMetrics() *Metrics {
	m := &Metrics{daemons: map[string]*daemonSample{}, latency: prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "brine_latency_seconds", Help: "Latency of submissions, from the planned send.", Buckets: prometheus.ExponentialBuckets(0.0005, 2, 19),
	}, []string{"workload"})}
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.latency, collector(m.collect))
	// A limit on requests in flight would let a few clients that never read lock the others out.
	m.Handler = promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	return m
}

// Begin takes the header of the run's history.
func (m *Metrics) Begin(header history.Header) { m.state.begin(header) }

// Violations takes the number of violations so far, by check.
func (m *Metrics) Violations(counts map[string]int64) { m.state.setViolations(counts) }

// Observe takes the next record.
func (m *Metrics) Observe(record history.Record) {
	e := event.Of(&record)
	m.state.observe(e)
	if done, ok := e.(*event.Done); ok && done.Outcome != history.Shed {
		m.latency.WithLabelValues(safetext.Line(done.Workload)).Observe(done.Latency.Seconds())
	} else if sampled, ok := e.(*event.Sampled); ok {
		m.mu.Lock()
		defer m.mu.Unlock()
		sample := m.daemons[sampled.Daemon]
		if sample == nil || sample.at != sampled.At {
			sample = &daemonSample{at: sampled.At}
			m.daemons[sampled.Daemon] = sample
		}
		sample.processes++
		sample.CPU += sampled.Usage.CPU
		sample.Memory += sampled.Usage.Memory
		sample.Descriptors += sampled.Usage.Descriptors
	}
}

// collector declares no metrics beforehand, since their labels come from the run.
type collector func(chan<- prometheus.Metric)

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(metrics chan<- prometheus.Metric) { c(metrics) }

// readings are the metrics of one scrape.
type readings []prometheus.Metric

// add takes labels as pairs of a name and a value. A name that ends in _total is a counter.
func (r *readings) add(name, help string, value float64, labels ...string) {
	kind, named := prometheus.GaugeValue, prometheus.Labels{}
	if strings.HasSuffix(name, "_total") {
		kind = prometheus.CounterValue
	}
	for pair := range slices.Chunk(labels, 2) {
		named[pair[0]] = safetext.Line(pair[1])
	}
	*r = append(*r, prometheus.MustNewConstMetric(prometheus.NewDesc("brine_"+name, help, nil, named), kind, value))
}

func (m *Metrics) collect(metrics chan<- prometheus.Metric) {
	s := m.state.snapshot(0)
	if s.phase == "" {
		return
	}
	var all readings
	all.add("run_info", "The run and its present phase.", 1, "run", s.title, "phase", s.phase)
	all.add("minions_planned", "Minions in the scenario.", float64(s.planned))
	all.add("minions_up", "Minions that are signed in and subscribed.", float64(s.up))
	for _, w := range s.workloads {
		all.add("submissions_total", "Submissions that have ended.", float64(w.ok), "workload", w.name, "outcome", "ok")
		all.add("submissions_total", "Submissions that have ended.", float64(w.failed), "workload", w.name, "outcome", "failed")
		all.add("submissions_in_flight", "Submissions that are due and have not ended.", float64(w.inFlight), "workload", w.name)
	}
	for _, fault := range s.faults {
		active := 0.0
		if fault.active {
			active = 1
		}
		all.add("fault_active", "1 while the fault is applied.", active, "fault", fault.name)
		all.add("fault_hits_total", "Times that the fault's provocation was applied.", float64(fault.hits), "fault", fault.name)
	}
	for check, violations := range s.violations {
		all.add("violations", "Violations seen so far. The result has the last word.", float64(violations), "check", check)
	}
	for name, sample := range m.samples() {
		all.add("daemon_processes", "Processes of the daemon.", float64(sample.processes), "daemon", name)
		all.add("daemon_cpu_seconds", "CPU time used by the daemon's present processes.", sample.CPU.Seconds(), "daemon", name)
		all.add("daemon_memory_bytes", "Memory of the daemon's processes.", float64(sample.Memory), "daemon", name)
		all.add("daemon_descriptors", "Open descriptors of the daemon's processes.", float64(sample.Descriptors), "daemon", name)
	}
	for _, metric := range all {
		metrics <- metric
	}
}

func (m *Metrics) samples() map[string]daemonSample {
	m.mu.Lock()
	defer m.mu.Unlock()
	samples := make(map[string]daemonSample, len(m.daemons))
	for name, sample := range m.daemons {
		samples[name] = *sample
	}
	return samples
}
