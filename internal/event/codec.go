package event

import (
	"cmp"
	"fmt"
	"reflect"

	fastjson "github.com/segmentio/encoding/json"

	"brine/sim/history"
)

// layout pairs the fields of one type of event with those of a record.
type layout struct {
	kind              history.Kind
	of                reflect.Type
	inEvent, inRecord [][]int
}

var layoutOfKind, layoutOfType = func() (map[history.Kind]*layout, map[reflect.Type]*layout) {
	ofKind, ofType := map[history.Kind]*layout{}, map[reflect.Type]*layout{}
	for kind, example := range kinds {
		l := &layout{kind: kind, of: reflect.TypeOf(example).Elem()}
		for _, field := range reflect.VisibleFields(l.of) {
			if stored, _ := reflect.TypeFor[history.Record]().FieldByName(cmp.Or(field.Tag.Get("as"), field.Name)); !field.Anonymous {
				l.inEvent, l.inRecord = append(l.inEvent, field.Index), append(l.inRecord, stored.Index)
			}
		}
		ofKind[kind], ofType[l.of] = l, l
	}
	return ofKind, ofType
}()

func copyFields(to reflect.Value, toFields [][]int, from reflect.Value, fromFields [][]int) {
	for i := range toFields {
		switch field, v := to.FieldByIndex(toFields[i]), from.FieldByIndex(fromFields[i]); {
		case v.CanInt():
			field.SetInt(v.Int())
		case v.Kind() == reflect.String:
			field.SetString(v.String())
		default:
			field.Set(v)
		}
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
	copyFields(e.Elem(), l.inEvent, reflect.ValueOf(record).Elem(), l.inRecord)
	return e.Interface().(Event)
}

func recordOf(e Event) *history.Record {
	fields := reflect.ValueOf(e).Elem()
	l := layoutOfType[fields.Type()]
	record := &history.Record{Kind: l.kind}
	copyFields(reflect.ValueOf(record).Elem(), l.inRecord, fields, l.inEvent)
	return record
}

// Name is what the history calls an event, such as "on-bus".
func Name(e Event) string { return string(recordOf(e).Kind) }

// Each passes every event of a history to visit, in the order written.
func Each(reader *history.Reader, visit func(Event)) error {
	var latest history.Record // One for the whole pass saves an allocation for each.
	return reader.Each(func(record history.Record) {
		latest = record
		visit(Of(&latest))
	})
}

// Marshal gives an event as JSON, with the names that its fields have in a history.
func Marshal(e Event) ([]byte, error) { return fastjson.Marshal(recordOf(e)) }

// Unmarshal undoes Marshal.
func Unmarshal(line []byte) (Event, error) {
	var record history.Record
	err := fastjson.Unmarshal(line, &record)
	if err == nil && layoutOfKind[record.Kind] == nil {
		err = fmt.Errorf("%q is no kind of event", record.Kind)
	}
	return Of(&record), err
}
