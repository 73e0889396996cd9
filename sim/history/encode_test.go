package history

import (
	"encoding/json"
	"math/rand"
	"reflect"
	"testing"
	"testing/quick"
)

// The records are filled by reflection, so a field that appendLine lacks fails this.
func TestARecordIsWrittenAsTheLibraryWould(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for i := range 256 {
		drawn, _ := quick.Value(reflect.TypeFor[Record](), random)
		for _, field := range drawn.Fields() {
			if random.Intn(3) == 0 {
				field.SetZero()
			}
		}
		record := drawn.Interface().(Record)
		record.Minion = "web-" + string([]byte{byte(i)})
		want, err := json.Marshal(record)
		if got := string(record.appendLine(nil)); err != nil || got != string(want)+"\n" {
			t.Fatalf("got %s, want %s (%v)", got, want, err)
		}
	}
}
