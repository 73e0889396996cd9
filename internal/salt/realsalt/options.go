package realsalt

import (
	"context"
	_ "embed" // for the script that asks for the options
	"fmt"
)

// KnownOptions are the names of the options that a Salt has.
type KnownOptions struct {
	Master, Minion []string
	// Numbers are those whose default is a number.
	Numbers []string
}

//go:embed python/options.py
var optionsScript string

// AskOptions reads Salt's own tables of options. It also counts any of these names that its source reads.
func (i *Install) AskOptions(ctx context.Context, names []string) (known KnownOptions, err error) {
	if err := i.ask(ctx, &known, optionsScript, names...); err != nil {
		return known, fmt.Errorf("asking Salt %s for its options: %w", i.Versions.Salt, err)
	}
	return known, nil
}
