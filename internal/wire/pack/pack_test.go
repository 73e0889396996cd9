package pack

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
	"strings"
	"testing"
	"testing/iotest"

	"brine/internal/py/value"
)

func sample(t testing.TB) (*value.Map, []byte) {
	t.Helper()
	v := value.NewMap(
		"z", []any{nil, true, int64(-1), int64(300), uint64(math.MaxUint64), 1.5, []any{}},
		80, value.NewMap(),
		"when", value.Ext{Type: 78, Data: "20260101T00:00:00.000000"},
		"bytes", "\xff\x00"+strings.Repeat("x", 70000),
	)
	data, err := Encode(v)
	if err != nil {
		t.Fatal(err)
	}
	return v, data
}

func TestRoundTripKeepsValuesAndOrder(t *testing.T) {
	want, data := sample(t)
	got, err := Decode(data)
	if err != nil || value.Repr(got) != value.Repr(want) || !value.Equal(got, want) {
		t.Errorf("got %.200v, %v", got, err)
	}
}

func TestOnlyEncodeWithBinUsesBin(t *testing.T) {
	plain, _ := Encode([]any{"a", "\xff"})
	withBin, _ := EncodeWithBin([]any{"a", "\xff"})
	if string(plain) != "\x92\xa1a\xa1\xff" || string(withBin) != "\x92\xa1a\xc4\x01\xff" {
		t.Errorf("got %q and %q", plain, withBin)
	}
}

func TestHostileInputIsRefused(t *testing.T) {
	for name, data := range map[string]string{
		"empty":       "",
		"huge array":  "\xdd\xff\xff\xff\xff",
		"huge map":    "\xdf\xff\xff\xff\xff",
		"huge bin":    "\xc6\xff\xff\xff\xff",
		"deep":        strings.Repeat("\x91", 1<<20) + "\xc0",
		"unused code": "\xc1",
		"trailing":    "\xc0\xc0",
		"cut short":   "\x82\xa1a\x01",
	} {
		if _, err := Decode([]byte(data)); !errors.Is(err, ErrMalformed) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestReadRawSplitsAStream(t *testing.T) {
	_, data := sample(t)
	stream := bufio.NewReader(iotest.OneByteReader(bytes.NewReader(bytes.Repeat(data, 3)[:3*len(data)-1])))
	for range 2 {
		if got, err := ReadRaw(stream, len(data)); err != nil || !bytes.Equal(got, data) {
			t.Fatalf("got %d bytes, %v", len(got), err)
		}
	}
	if _, err := ReadRaw(stream, len(data)); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a cut value gave %v", err)
	}
	if _, err := ReadRaw(bufio.NewReader(bytes.NewReader(data)), len(data)-1); !errors.Is(err, ErrMalformed) {
		t.Errorf("a value above the limit gave %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("\x82\xa1a\x92\x01\xc0\x01\xd4\x4e\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := Decode(data)
		if (err == nil) != (Validate(data) == nil) {
			t.Fatalf("Decode and Validate disagree: %v", err)
		}
		if _, encodeErr := Encode(v); err == nil && encodeErr != nil {
			t.Fatalf("what was decoded cannot be packed: %v", encodeErr)
		}
	})
}
