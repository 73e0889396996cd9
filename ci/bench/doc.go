// Package bench measures what brine costs, beside real Salt in the same run.
// docs/performance.md has the commands and the figures.
package bench
