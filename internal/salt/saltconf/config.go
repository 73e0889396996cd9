// Package saltconf reads Salt's master and minion configuration files.
//
// A daemon loads a Config, takes each option that it supports through a typed
// getter, then checks Err for every mistake at once and Unread for the options
// that it does not support.
package saltconf

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"brine/internal/py/value"
)

// Role names a daemon, and so its file and its default folders.
type Role string

// The two daemons.
const (
	Master Role = "master"
	Minion Role = "minion"
)

// Config holds the options that a user set. Its getters are safe for concurrent use; Set is not.
type Config struct {
	role          Role
	dir           string
	options       *value.Map
	sources       map[string]string
	files, absent []string

	mu     sync.Mutex
	read   map[string]bool
	faults []error
}

// FromMap makes a Config from options held in memory, which may be nil. The source names them in errors.
func FromMap(role Role, source string, options *value.Map) *Config {
	c := &Config{role: role, options: value.NewMap(), sources: map[string]string{}, read: map[string]bool{}}
	for name, v := range options.Named() {
		c.Set(name, v, source)
	}
	return c
}

// Set overrides an option, say from a flag. The source names where it came from in errors.
func (c *Config) Set(name string, v any, source string) {
	c.options.Set(name, v)
	c.sources[name] = source
}

// Dir returns the absolute folder that Load read, or "" after FromMap.
func (c *Config) Dir() string { return c.dir }

// Files lists the files that were read, in their order.
func (c *Config) Files() []string { return c.files }

// Absent lists what Load passed over, as Salt does, because it is not there:
// the main file, and files included by name.
func (c *Config) Absent() []string { return c.absent }

// Source returns the file that last set an option, or "" if none did.
func (c *Config) Source(name string) string { return c.sources[name] }

// All returns a copy of every option that the user set, and marks none as read.
func (c *Config) All() *value.Map { return value.Clone(c.options) }

// Has reports whether an option is set to anything but null, and does not mark it as read.
func (c *Config) Has(name string) bool { return c.options.Get(name) != nil }

// Raw returns an option as written, or nil. Callers must not change it.
func (c *Config) Raw(name string) any {
	c.Ignore(name)
	return c.options.Get(name)
}

// Ignore marks options as read: those that rightly make no difference here.
func (c *Config) Ignore(names ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, name := range names {
		c.read[name] = true
	}
}

// Unread lists the options that are set but that nothing has asked for, in the order of the files.
func (c *Config) Unread() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(c.options.Names(), func(name string) bool { return c.read[name] })
}

// Known lists the options that have been asked for, whether they are set or not.
func (c *Config) Known() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(maps.Keys(c.read))
}

// Failf records a mistake in an option, for Err to report with its file and name.
func (c *Config) Failf(name, format string, args ...any) {
	fault := fmt.Errorf("option %s: %w", name, fmt.Errorf(format, args...))
	if source := c.Source(name); source != "" {
		fault = fmt.Errorf("%s: %w", source, fault)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.ContainsFunc(c.faults, func(known error) bool { return known.Error() == fault.Error() }) {
		c.faults = append(c.faults, fault)
	}
}

// Err returns every mistake found so far, one a line, or nil.
func (c *Config) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return errors.Join(c.faults...)
}
