package zmtp

import (
	"bytes"
	"slices"
	"testing"
)

func TestOnlyAWholePlainMessageIsBorrowed(t *testing.T) {
	sent := [][]byte{{}, bytes.Repeat([]byte("x"), 300), []byte("end")}
	wire := Encode(sent...)
	if frames, size := wholeMessage(append(wire, "next"...)); size != len(wire) || !slices.EqualFunc(frames, sent, bytes.Equal) {
		t.Errorf("got %q, of %d bytes", frames, size)
	}
	others := [][]byte{encodeCommand("PING", nil), Encode(make([][]byte, maxFrames+1)...), append([]byte{flagLong}, bytes.Repeat([]byte{0xff}, 9)...)}
	for cut := range wire {
		others = append(others, wire[:cut])
	}
	for _, other := range others {
		if frames, _ := wholeMessage(other); frames != nil {
			t.Errorf("%q was taken for %q", other, frames)
		}
	}
}
