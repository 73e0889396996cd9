package event

import (
	"cmp"
	"fmt"
	"reflect"
	"unsafe"

	fastjson "github.com/segmentio/encoding/json"

	"brine/sim/history"
)

// layout pairs the fields of one type of event with those of a record.
type layout struct {
	kind history.Kind
	of   reflect.Type
	// The fields are by their offsets. A return makes six records, and to reflect on each cost as much as the rest of it.
	ints, numbers, texts, lists, usages []place
}

// place is where a field is in an event, and in a record.
type place [2]uintptr

const inEvent, inRecord = 0, 1

var layoutOfKind, layoutOfType = func() (map[history.Kind]*layout, map[reflect.Type]*layout) {
	ofKind, ofType := map[history.Kind]*layout{}, map[reflect.Type]*layout{}
	for kind, example := range kinds {
		l := &layout{kind: kind, of: reflect.TypeOf(example).Elem()}
		l.add(l.of, 0)
		ofKind[kind], ofType[l.of] = l, l
	}
	return ofKind, ofType
}()

// add takes in the fields of a struct that lies at offset in the event. It panics, as any program starts, for one that would not be safe to copy.
func (l *layout) add(part reflect.Type, offset uintptr) {
	for field := range part.Fields() {
		if field.Anonymous {
			l.add(field.Type, offset+field.Offset)
			continue
		}
		stored, _ := reflect.TypeFor[history.Record]().FieldByName(cmp.Or(field.Tag.Get("as"), field.Name))
		both := func(is func(reflect.Type) bool) bool { return is(field.Type) && is(stored.Type) }
		switch at := (place{offset + field.Offset, stored.Offset}); {
		case both(func(t reflect.Type) bool { return t.Kind() == reflect.Int }):
			l.ints = append(l.ints, at)
		case both(isLongNumber):
			l.numbers = append(l.numbers, at)
		case both(func(t reflect.Type) bool { return t.Kind() == reflect.String }):
			l.texts = append(l.texts, at)
		case both(func(t reflect.Type) bool { return t == reflect.TypeFor[[]string]() }):
			l.lists = append(l.lists, at)
		case both(func(t reflect.Type) bool { return t == reflect.TypeFor[*history.Usage]() }):
			l.usages = append(l.usages, at)
		default:
			panic(fmt.Sprintf("event: a record cannot hold the field %s of %s", field.Name, l.of))
		}
	}
}

func isLongNumber(t reflect.Type) bool {
	return t.Kind() >= reflect.Int && t.Kind() <= reflect.Uint64 && t.Size() == 8
}

// copy fills to, which is on the given side, from the other side.
func (l *layout) copy(side int, to, from unsafe.Pointer) {
	copyFields[int](l.ints, side, to, from)
	copyFields[uint64](l.numbers, side, to, from)
	copyFields[string](l.texts, side, to, from)
	copyFields[[]string](l.lists, side, to, from)
	copyFields[*history.Usage](l.usages, side, to, from)
}

func copyFields[T any](places []place, side int, to, from unsafe.Pointer) {
	for _, at := range places {
		*(*T)(unsafe.Add(to, at[side])) = *(*T)(unsafe.Add(from, at[1-side]))
	}
}

// Unknown stands for an event of a later release.
type Unknown struct{ ofRun }

// Of returns the event that a record holds.
func Of(record *history.Record) Event {
	l := layoutOfKind[record.Kind]
	if l == nil {
		return &Unknown{ofRun{moment{record.At}}}
	}
	e := reflect.New(l.of)
	l.copy(inEvent, e.UnsafePointer(), unsafe.Pointer(record))
	return e.Interface().(Event)
}

func recordOf(e Event) (record history.Record) {
	l := layoutOfType[reflect.TypeOf(e).Elem()]
	record.Kind = l.kind
	l.copy(inRecord, unsafe.Pointer(&record), reflect.ValueOf(e).UnsafePointer())
	return record
}

// Name is what the history calls an event, such as "on-bus".
func Name(e Event) string { return string(recordOf(e).Kind) }

// Each passes every event of a history to visit, in the order written.
func Each(reader *history.Reader, visit func(Event)) error {
	return reader.Each(func(record history.Record) { visit(Of(&record)) })
}

// Marshal gives an event as JSON, with the names that its fields have in a history.
func Marshal(e Event) ([]byte, error) { return fastjson.Marshal(new(recordOf(e))) }

// Unmarshal undoes Marshal.
func Unmarshal(line []byte) (Event, error) {
	var record history.Record
	err := fastjson.Unmarshal(line, &record)
	if err == nil && layoutOfKind[record.Kind] == nil {
		err = fmt.Errorf("%q is no kind of event", record.Kind)
	}
	return Of(&record), err
}
