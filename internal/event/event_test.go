package event

import (
	"bytes"
	"reflect"
	"testing"
	"time"

	"brine/sim/history"
)

// filled gives every field of an event a value that no other field has.
func filled(example Event) Event {
	e := reflect.New(reflect.TypeOf(example).Elem())
	for i, field := range reflect.VisibleFields(e.Elem().Type()) {
		switch v := e.Elem().FieldByIndex(field.Index); v.Kind() {
		case reflect.String:
			v.SetString(field.Name)
		case reflect.Int, reflect.Int64:
			v.SetInt(int64(i + 1))
		case reflect.Uint64:
			v.SetUint(uint64(i + 1))
		case reflect.Slice:
			v.Set(reflect.ValueOf([]string{field.Name}))
		case reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
		}
	}
	return e.Interface().(Event)
}

func TestEveryFieldOfEveryEventIsStored(t *testing.T) {
	for kind, example := range kinds {
		var file bytes.Buffer
		out, _ := history.NewRecorder(&file, history.Header{})
		want, recorder := filled(example), NewRecorder(out)
		if recorder.Record(want); recorder.Flush() != nil {
			t.Fatal("the history was not written")
		}
		reader, err := history.NewReader(&file)
		if err != nil {
			t.Fatal(err)
		}
		var got Event
		if err := Each(reader, func(e Event) { got = e }); err != nil || !reflect.DeepEqual(got, want) || Name(got) != string(kind) {
			t.Errorf("%s: wrote %+v and read %+v, %v", kind, want, got, err)
		}
		line, _ := Marshal(want)
		if got, err := Unmarshal(line); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: marshalled %+v and got %+v, %v", kind, want, got, err)
		}
	}
}

func TestFormat1KeepsItsMeaning(t *testing.T) {
	got, err := Unmarshal([]byte(`{"at":9,"kind":"hindered","sub":4,"name":"f","minion":"web-0","took":7,"outcome":"slowed","count":3,"text":"return"}`))
	want := &Hindered{moment{9}, Subject{Submission: 4, Minion: "web-0"}, "f", "", history.Slowed, 7, ReturnRequest, 3}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAKindOfALaterReleaseKeepsItsTime(t *testing.T) {
	if e, ok := Of(&history.Record{At: time.Second, Kind: "later"}).(*Unknown); !ok || e.Time() != time.Second {
		t.Errorf("got %+v", e)
	}
	if _, err := Unmarshal([]byte(`{"kind":"later"}`)); err == nil {
		t.Error("an agent's unknown event was taken")
	}
}
