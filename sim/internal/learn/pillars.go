package learn

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"brine/internal/exit"
)

// lookAtPillars has the master render each member's pillar, if that comes from where brine cannot read it. Of those
// that it has seen before it takes only the models, and if one of them has changed it forgets all that it knew.
func (c *course) lookAtPillars(ctx context.Context, members []*member) error {
	if !c.Estate.ExternalPillar {
		return nil
	}
	models := slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return c.store.Lessons[m.digest] == nil })
	now, err := c.renderPillars(ctx, models)
	if err != nil {
		return err
	}
	for digest, traits := range now {
		if traits == c.store.Pillars[digest] {
			continue
		}
		if !c.MayRun {
			return exit.Badf("the external pillar has changed since the traces in %s were learnt; add --learn --allow-code", c.Traces)
		}
		fmt.Fprintln(c.Notices, "The external pillar has changed since the traces were learnt")
		c.store = newStore(c.store.Trees)
		break
	}
	unseen := slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return c.store.Pillars[m.digest] != pillarTraits{} })
	if len(unseen) == 0 {
		return nil
	}
	fmt.Fprintf(c.Notices, "Rendering %d pillars, to see which minions the external pillar tells apart\n", len(unseen))
	if now, err = c.renderPillars(ctx, unseen); err != nil {
		return err
	}
	maps.Copy(c.store.Pillars, now)
	return c.store.save(c.Traces)
}

func (c *course) renderPillars(ctx context.Context, members []*member) (map[string]pillarTraits, error) {
	traits := map[string]pillarTraits{}
	rendering, ctx := errgroup.WithContext(ctx)
	rendering.SetLimit(mostAtOnce)
	for _, m := range members {
		rendering.Go(func() error {
			school, err := c.school()
			if err != nil {
				return err
			}
			pillar, err := school.pillarOf(ctx, m)
			c.mu.Lock()
			defer c.mu.Unlock()
			traits[m.digest] = traitsOf(m, pillar, c.tree.clues)
			return err
		})
	}
	return traits, rendering.Wait()
}
