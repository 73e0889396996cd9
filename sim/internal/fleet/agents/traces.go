package agents

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"brine/internal/py/value"
	"brine/internal/salt/trace"
	"brine/internal/wire/pack"
)

// packedTraces has each repertoire once, however many minions share it.
type packedTraces struct {
	Repertoires []map[string][2]packedRun
	// Of has each minion's, by id.
	Of map[string]int
}

// packedRun has Salt's values as msgpack, since JSON would lose their types and order: the return, and then each step's fields.
type packedRun struct {
	trace.Run
	Values []byte
}

func packTraces(repertoires map[string]trace.Repertoire) (_ []byte, err error) {
	if len(repertoires) == 0 {
		return nil, nil
	}
	packed, places := packedTraces{Of: map[string]int{}}, map[uintptr]int{}
	for id, repertoire := range repertoires {
		identity := reflect.ValueOf(repertoire).Pointer()
		if _, known := places[identity]; !known {
			runs := map[string][2]packedRun{}
			for key, t := range repertoire {
				cold, coldErr := packRun(t.Cold)
				warm, warmErr := packRun(t.Warm)
				runs[key], err = [2]packedRun{cold, warm}, errors.Join(err, coldErr, warmErr)
			}
			places[identity], packed.Repertoires = len(packed.Repertoires), append(packed.Repertoires, runs)
		}
		packed.Of[id] = places[identity]
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(packed)
}

func packRun(run trace.Run) (packed packedRun, err error) {
	values := []any{run.Return}
	packed.Run, packed.Return, packed.Steps = run, nil, nil
	for _, step := range run.Steps {
		values = append(values, step.Fields.Copy())
		step.Fields = nil
		packed.Steps = append(packed.Steps, step)
	}
	packed.Values, err = pack.Encode(values)
	return packed, err
}

func (p packedRun) unpack() (trace.Run, error) {
	decoded, err := pack.Decode(p.Values)
	values, _ := decoded.([]any)
	if err != nil || len(values) != len(p.Steps)+1 {
		return p.Run, errors.Join(errors.New("a trace is damaged"), err)
	}
	p.Return = values[0]
	for i := range p.Steps {
		p.Steps[i].Fields, _ = values[i+1].(*value.Map)
	}
	return p.Run, nil
}

func unpackTraces(data []byte) (map[string]trace.Repertoire, error) {
	var packed packedTraces
	err := json.Unmarshal(data, &packed)
	repertoires, byID := map[int]trace.Repertoire{}, map[string]trace.Repertoire{}
	for place, runs := range packed.Repertoires {
		repertoires[place] = trace.Repertoire{}
		for key, both := range runs {
			cold, coldErr := both[0].unpack()
			warm, warmErr := both[1].unpack()
			repertoires[place][key], err = &trace.Trace{Cold: cold, Warm: warm}, errors.Join(err, coldErr, warmErr)
		}
	}
	for id, place := range packed.Of {
		byID[id] = repertoires[place]
	}
	return byID, err
}

// traceFrom returns a piece that fits in a message once JSON has spelt it out.
func (f *Fleet) traceFrom(offset int) ([]byte, error) {
	rest := f.traces[min(max(offset, 0), len(f.traces)):]
	return rest[:min(len(rest), f.chunkSize()/2)], nil
}

func (s *share) fetchTraces(length int) (map[string]trace.Repertoire, error) {
	if length == 0 {
		return nil, nil
	}
	var data []byte
	for len(data) < length {
		piece, err := askPatiently[[]byte](s.working, s.conn, s.subject(verbTraces), len(data))
		if err != nil || len(piece) == 0 {
			return nil, fmt.Errorf("fetching the traces, after %d of %d bytes: %w", len(data), length, err)
		}
		data = append(data, piece...)
	}
	return unpackTraces(data)
}
