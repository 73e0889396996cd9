package value

import (
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestMapKeepsOrderAcrossTheIndexThreshold(t *testing.T) {
	m := NewMap()
	var want []string
	for i := 3 * indexAbove; i > 0; i-- {
		m.Set(strconv.Itoa(i), i)
		want = append(want, strconv.Itoa(i))
	}
	m.Set("5", "again")
	m.Delete("40")
	want = slices.DeleteFunc(want, func(name string) bool { return name == "40" })
	if !slices.Equal(m.Names(), want) {
		t.Errorf("order = %v, want %v", m.Names(), want)
	}
	if n, _ := m.Int("39"); n != 39 || m.Text("5") != "again" || m.Has("40") {
		t.Errorf("lookups are wrong in %v", m)
	}
}

func TestKeysOfAnyType(t *testing.T) {
	m := NewMap(80, "number", "80", "text", []any{int64(1)}, "tuple")
	if m.Get(80) != "number" || m.Get("80") != "text" || m.Get([]any{int64(1)}) != "tuple" {
		t.Errorf("keys were confused in %v", m)
	}
}

func TestCloneSharesNothing(t *testing.T) {
	original := NewMap("a", NewMap("b", []any{"c"}))
	Clone(original).Map("a").List("b")[0] = "changed"
	if !Equal(original, NewMap("a", NewMap("b", []string{"c"}))) {
		t.Errorf("the original changed: %v", original)
	}
}

func TestRepr(t *testing.T) {
	got := Repr(NewMap("a", []any{nil, true, 1.0, 1e16, "it's\n"}, 2, "\xff"))
	if want := `{'a': [None, True, 1.0, 1e+16, "it's\n"], 2: '\xff'}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTraverse(t *testing.T) {
	data := NewMap("a", NewMap(80, "http", "list", []any{"x", NewMap("k", "v")}))
	for path, want := range map[string]any{"a:80": "http", "a:list:0": "x", "a:list:k": "v", "a:list:9": nil, "b": nil} {
		if got, ok := Traverse(data, path, ":"); got != want || ok != (want != nil) {
			t.Errorf("%s = %v, %v; want %v", path, got, ok, want)
		}
	}
}

func TestJSONRoundTrip(t *testing.T) {
	const text = `{"z":1,"a":[1.0,null,"<b>",{}],"big":18446744073709551615}`
	v, err := ParseJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := ToJSON(v); err != nil || string(got) != text {
		t.Errorf("got %s, %v", got, err)
	}
	for _, bad := range []string{"", "{", `{"a"}`, `{"a":}`, "1 2", strings.Repeat("[", 1000)} {
		if _, err := ParseJSON([]byte(bad)); err == nil {
			t.Errorf("%.20q was accepted", bad)
		}
	}
}

func TestAVariantLeavesItsModelAlone(t *testing.T) {
	model := NewMap()
	for i := range 2 * indexAbove {
		model.Set(i, i)
	}
	grown, shrunk := model.Variant().Set(0, "changed").Set("new", true), model.Variant()
	shrunk.Delete(0)
	if model.Has("new") || model.Get(0) != int64(0) || model.Get(1) != int64(1) {
		t.Errorf("the model became %s", Repr(model))
	}
	if grown.Get(0) != "changed" || !grown.Bool("new") || shrunk.Has(0) || shrunk.Get(1) != int64(1) {
		t.Errorf("the variants are %s and %s", Repr(grown), Repr(shrunk))
	}
}
