package saltconf

import (
	"math"
	"slices"
	"strings"
	"time"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/suggest"
)

// typed returns an option through convert. It gives the fallback for one that
// is absent or null, and also for one of the wrong type, which it records.
func typed[T any](c *Config, name, wanted string, fallback T, convert func(any) (T, bool)) T {
	raw := c.Raw(name)
	if raw == nil {
		return fallback
	}
	v, ok := convert(raw)
	if !ok {
		c.Failf(name, "expected %s, found %s", wanted, describe(raw))
		return fallback
	}
	return v
}

// describe never quotes text, which could be a password.
func describe(v any) string {
	switch v.(type) {
	case string:
		return "text"
	case []any:
		return "a list"
	case *value.Map:
		return "a mapping"
	}
	return value.Repr(v)
}

// unquoted reads "4505" as 4505.
func unquoted(v any) any {
	if s, ok := v.(string); ok {
		return saltyaml.Yamlify(s)
	}
	return v
}

func text(v any) (string, bool) {
	switch v.(type) {
	case string, int64, uint64, float64:
		return value.Str(v), true
	}
	return "", false
}

func texts(v any) ([]string, bool) {
	list, isList := v.([]any)
	if !isList && v != nil {
		list = []any{v}
	}
	all := make([]string, len(list))
	for i, item := range list {
		var ok bool
		if all[i], ok = text(item); !ok {
			return nil, false
		}
	}
	return all, true
}

func number(v any) (float64, bool) {
	switch n := unquoted(v).(type) {
	case int64:
		return float64(n), true
	case float64:
		return n, !math.IsNaN(n) && !math.IsInf(n, 0)
	}
	return 0, false
}

// String returns an option that is text or a number.
func (c *Config) String(name, fallback string) string {
	return typed(c, name, "text", fallback, text)
}

// Strings returns an option that is a list of texts, or a single one.
func (c *Config) Strings(name string, fallback ...string) []string {
	return typed(c, name, "text or a list of texts", fallback, texts)
}

// Choice returns which of the fallback and the others an option is, in any letter case.
func (c *Config) Choice(name, fallback string, others ...string) string {
	choices := append([]string{fallback}, others...)
	chosen := c.String(name, fallback)
	if i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, chosen) }); i >= 0 {
		return choices[i]
	}
	c.Failf(name, "%s", suggest.Among("or unsupported value", chosen, choices))
	return fallback
}

// Bool returns an option that is True, False, 1 or 0. A quoted "False" is
// refused: Salt takes it as true, which its author cannot have meant.
func (c *Config) Bool(name string, fallback bool) bool {
	return typed(c, name, "True or False, without quotes", fallback, func(v any) (bool, bool) {
		switch unquoted(v) {
		case true, int64(1):
			return true, true
		case false, int64(0):
			return false, !value.Truthy(v)
		}
		return false, false
	})
}

// Int returns an option that is a whole number.
func (c *Config) Int(name string, fallback int) int {
	return typed(c, name, "a whole number", fallback, func(v any) (int, bool) {
		const exact = 1 << 53
		n, ok := number(v)
		return int(n), ok && n == math.Trunc(n) && math.Abs(n) <= exact
	})
}

// IntBetween is Int for an option that must be from least to most.
func (c *Config) IntBetween(name string, fallback, least, most int) int {
	n := c.Int(name, fallback)
	if n < least || n > most {
		c.Failf(name, "expected a number from %d to %d, found %d", least, most, n)
		return fallback
	}
	return n
}

// Port returns an option that is a TCP port, or 0.
func (c *Config) Port(name string, fallback int) int {
	return c.IntBetween(name, fallback, 0, math.MaxUint16)
}

// Float returns an option that is a number.
func (c *Config) Float(name string, fallback float64) float64 {
	return typed(c, name, "a number", fallback, number)
}

// Seconds returns an option that counts seconds.
func (c *Config) Seconds(name string, fallback time.Duration) time.Duration {
	return c.Duration(name, time.Second, fallback)
}

// Duration returns an option that counts some unit of time, and is not negative.
func (c *Config) Duration(name string, unit, fallback time.Duration) time.Duration {
	return typed(c, name, "a number, 0 or more, with no unit (it counts steps of "+unit.String()+")", fallback,
		func(v any) (time.Duration, bool) {
			n, ok := number(v)
			n *= float64(unit)
			return time.Duration(n), ok && n >= 0 && n < math.MaxInt64
		})
}

// Map returns a copy of an option that is a mapping, or nil, which reads as empty.
func (c *Config) Map(name string) *value.Map {
	return typed(c, name, "a mapping", nil, func(v any) (*value.Map, bool) {
		m, ok := value.Clone(v).(*value.Map)
		return m, ok || !value.Truthy(v)
	})
}

// List returns a copy of an option that is a list, or nil.
func (c *Config) List(name string) []any {
	return typed(c, name, "a list", nil, func(v any) ([]any, bool) {
		list, ok := value.Clone(v).([]any)
		return list, ok || !value.Truthy(v)
	})
}
