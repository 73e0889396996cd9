package scenarios

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	maxSize = 1 << 30
	maxRate = 1e6
)

var (
	quantityPattern = regexp.MustCompile(`^(\d+(?:\.\d+)?|\.\d+)\s*(.*)$`)
	durationPattern = regexp.MustCompile(`^(\d+(?:\.\d+)?|\.\d+)\s*([a-zµ]+)\s*`)
)

func splitQuantity(text string) (number float64, unit string, ok bool) {
	parts := quantityPattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if parts == nil {
		return 0, "", false
	}
	number, err := strconv.ParseFloat(parts[1], 64)
	return number, parts[2], err == nil
}

func timeUnit(name string) (time.Duration, bool) {
	switch name {
	case "us", "µs":
		return time.Microsecond, true
	case "ms", "msec":
		return time.Millisecond, true
	case "s", "sec", "secs", "second", "seconds":
		return time.Second, true
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute, true
	case "h", "hr", "hour", "hours":
		return time.Hour, true
	}
	return 0, false
}

func parseDuration(text string) (time.Duration, error) {
	if number, unit, ok := splitQuantity(text); ok && unit == "" {
		if number == 0 {
			return 0, nil
		}
		return 0, fmt.Errorf("%q has no unit; write %ss for seconds or %[2]sms for milliseconds", text, strings.TrimSpace(text))
	}
	total := 0.0
	for rest := strings.ToLower(strings.TrimSpace(text)); ; {
		parts := durationPattern.FindStringSubmatch(rest)
		if parts == nil {
			break
		}
		number, err := strconv.ParseFloat(parts[1], 64)
		unit, known := timeUnit(parts[2])
		if total += number * float64(unit); err != nil || !known || total > math.MaxInt64/4 {
			break
		}
		if rest = rest[len(parts[0]):]; rest == "" {
			return time.Duration(math.Round(total)), nil
		}
	}
	return 0, fmt.Errorf("%q is not a duration such as 500ms, 15s or 1m30s", text)
}

// Size is a number of bytes, written with a unit: 300B, 4KiB, 2MB.
type Size int64

var sizeUnits = map[string]float64{
	"b": 1, "byte": 1, "bytes": 1,
	"kb": 1e3, "mb": 1e6, "gb": 1e9,
	"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30,
}

// UnmarshalText reads a size.
func (s *Size) UnmarshalText(text []byte) error {
	number, unit, ok := splitQuantity(string(text))
	factor, known := sizeUnits[unit]
	switch {
	case ok && unit == "" && number > 0:
		return fmt.Errorf("%q has no unit; write %[1]sB for bytes or %[1]sKiB for kibibytes", text)
	case !ok || (!known && unit != ""):
		return fmt.Errorf("%q is not a size such as 300B, 4KiB or 2MB", text)
	case number*factor > maxSize:
		return fmt.Errorf("%q is above the limit of %v", text, Size(maxSize))
	}
	*s = Size(math.Round(number * factor))
	return nil
}

func (s Size) String() string {
	for _, unit := range []string{"GiB", "MiB", "KiB"} {
		if factor := Size(sizeUnits[strings.ToLower(unit)]); s > 0 && s%factor == 0 {
			return fmt.Sprintf("%d%s", int64(s/factor), unit)
		}
	}
	return fmt.Sprintf("%dB", int64(s))
}

// Rate is a number per second, written with its period: 20/s, 10/m, 1/5s.
type Rate float64

// UnmarshalText reads a rate.
func (r *Rate) UnmarshalText(text []byte) error {
	number, unit, ok := splitQuantity(string(text))
	if ok && unit == "" {
		return fmt.Errorf("%q has no period; write %[1]s/s for each second or %[1]s/m for each minute", text)
	}
	per, slashed := strings.CutPrefix(unit, "/")
	period, known := timeUnit(strings.TrimSpace(per))
	if !known {
		period, _ = parseDuration(per)
	}
	switch {
	case !ok || !slashed || period <= 0:
		return fmt.Errorf("%q is not a rate such as 20/s or 10/m", text)
	case number == 0:
		return fmt.Errorf("%q would send nothing; give a rate above zero", text)
	case number/period.Seconds() > maxRate:
		return fmt.Errorf("%q is above the limit of %v", text, Rate(maxRate))
	}
	*r = Rate(number / period.Seconds())
	return nil
}

func (r Rate) String() string { return strconv.FormatFloat(float64(r), 'f', -1, 64) + "/s" }

// Percent is a fraction from 0 to 1, written as a percentage: 1%, 0.5%.
type Percent float64

// UnmarshalText reads a percentage.
func (p *Percent) UnmarshalText(text []byte) error {
	number, unit, ok := splitQuantity(string(text))
	if !ok || number > 100 || (unit != "%" && (unit != "" || number != 0)) {
		return fmt.Errorf("%q is not a percentage from 0%% to 100%%; write it with the sign, such as 1%%", text)
	}
	*p = Percent(number / 100)
	return nil
}

func (p Percent) String() string { return strconv.FormatFloat(float64(p)*100, 'g', 6, 64) + "%" }

// Distribution is a fixed quantity, a uniform range {min, max}, or a
// log-normal spread {median, p99}. The zero Distribution always gives zero.
type Distribution[T ~int64] struct {
	Min    T `yaml:"min" doc:"The least value of a uniform range."`
	Max    T `yaml:"max" doc:"The greatest value of a uniform range."`
	Median T `yaml:"median" doc:"The middle of a log-normal spread."`
	P99    T `yaml:"p99" doc:"The value that one draw in a hundred exceeds."`
}

// Draw returns one value. A log-normal tail is cut at ten times P99.
func (d Distribution[T]) Draw(random *rand.Rand) T {
	if d.P99 > 0 {
		const normalP99 = 2.3263
		sigma := math.Log(float64(d.P99)/float64(d.Median)) / normalP99
		return T(min(float64(d.Median)*math.Exp(sigma*random.NormFloat64()), 10*float64(d.P99)))
	}
	return d.Min + T(random.Int64N(int64(d.Max-d.Min)+1))
}

// shorthand names the keys that a bare value sets.
func (Distribution[T]) shorthand() []string { return []string{"min", "max"} }

// Validate refuses a mix of the two forms.
func (d *Distribution[T]) Validate(*Scenario) error {
	uniform := d.Median == 0 && d.P99 == 0 && d.Min <= d.Max
	logNormal := d.Min == 0 && d.Max == 0 && 0 < d.Median && d.Median <= d.P99
	if !uniform && !logNormal {
		return errors.New("give one value, or min and a max that is no less, or median and a p99 that is no less")
	}
	return nil
}
