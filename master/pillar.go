package master

import (
	"context"

	"brine/internal/py/value"
	"brine/internal/salt/pillar"
	"brine/master/internal/miniondata"
	"brine/master/internal/trust"
)

func (m *Master) servePillar(ctx context.Context, c *call, request *trust.Request) any {
	if c.abandoned() {
		return unanswered{}
	}
	id, load := request.ID, request.Load
	if load.Bool("ext") {
		// Salt does the same for one that on_demand_ext_pillar does not list.
		m.log.Error("Leaving out an on-demand external pillar, which is not supported", "id", id)
	}
	grains := load.Map("grains").Copy().Set("id", id)
	data := m.settings.pillars.Compile(ctx, pillar.Request{
		ID: id, Grains: grains, Saltenv: load.Text("saltenv"), Pillarenv: load.Text("pillarenv"),
		Override: load.Map("pillar_override"),
	})
	if ctx.Err() != nil {
		return unanswered{}
	}
	body, err := m.sealPillar(c, request, data)
	if err != nil {
		return m.refuse(c, err)
	}
	m.keepMinionData(id, grains, data, load.Bool("pillar_override"))
	return body
}

func (m *Master) sealPillar(c *call, request *trust.Request, data *value.Map) (any, error) {
	m.signing <- struct{}{}
	defer func() { <-m.signing }()
	if c.abandoned() {
		return unanswered{}, nil
	}
	return request.SealPillar(data)
}

// keepMinionData never keeps an overridden pillar, or a minion could choose which pillar targets it matches.
func (m *Master) keepMinionData(id string, grains, pillar *value.Map, overridden bool) {
	if !m.settings.keepMinionData {
		return
	}
	m.report("Cannot cache grains", m.data.Put(miniondata.Grains, id, grains))
	if !overridden {
		m.report("Cannot cache a pillar", m.data.Put(miniondata.Pillar, id, pillar))
	}
	if m.settings.dataEvents {
		m.fire("minion/refresh/"+id, value.NewMap("Minion data cache refresh", id))
	}
}
