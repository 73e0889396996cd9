package bus

import (
	"brine/internal/py/value"
	"brine/internal/wire/pack"
)

const (
	// TrimMark is what Salt puts in place of a value that it drops from a large event.
	TrimMark = "VALUE_TRIMMED"
	// DefaultMaxEventSize is the default of Salt's max_event_size.
	DefaultMaxEventSize = 1 << 20
)

// trim shrinks an event above limit as Salt does: it drops the values above half
// the limit, then above 40% and so on, until the event fits. Like Salt it looks
// into maps but not lists, and gives up after the pass at 10%, so an event of many
// small values stays whole.
func (p Packed) trim(limit int) (Packed, error) {
	if len(p.Data) <= limit {
		return p, nil
	}
	event, err := p.Decode()
	if err != nil {
		return p, err
	}
	for percent := 50; percent > 0 && len(p.Data) >= limit; percent -= 10 {
		dropAbove(event.Data, limit*percent/100)
		if p.Data, err = pack.EncodeWithBin(event.Data); err != nil {
			return p, err
		}
	}
	return p, nil
}

func dropAbove(data *value.Map, limit int) {
	for key, item := range data.All() {
		if inner, ok := item.(*value.Map); ok {
			dropAbove(inner, limit)
		} else if shallowSize(item) > limit {
			data.Set(key, TrimMark)
		}
	}
}

// shallowSize approximates Python's sys.getsizeof, for which a list is only its pointers.
func shallowSize(item any) int {
	const stringOverhead, listOverhead, pointerSize = 49, 56, 8
	switch item := item.(type) {
	case string:
		return stringOverhead + len(item)
	case []any:
		return listOverhead + pointerSize*len(item)
	}
	return 0
}

func hasTrimMark(data *value.Map) bool {
	for _, item := range data.All() {
		switch item := item.(type) {
		case string:
			if item == TrimMark {
				return true
			}
		case *value.Map:
			if hasTrimMark(item) {
				return true
			}
		}
	}
	return false
}
