package zmtp

import (
	"bytes"
	"encoding/binary"
)

// ReadyIdentity returns the name that a peer gives itself, if raw is its READY
// command as a Splitter returns it, and "" otherwise.
func ReadyIdentity(raw []byte) string {
	if len(raw) == 0 || raw[0]&flagCommand == 0 {
		return ""
	}
	headerSize := 2
	if raw[0]&flagLong != 0 {
		headerSize = longHeaderSize
	}
	properties, ready := bytes.CutPrefix(raw[min(headerSize, len(raw)):], []byte("\x05READY"))
	for ready && len(properties) > 0 {
		nameEnd := 1 + int(properties[0])
		valueAt := nameEnd + 4
		if len(properties) < valueAt {
			break
		}
		size := uint64(binary.BigEndian.Uint32(properties[nameEnd:]))
		if size > uint64(len(properties)-valueAt) {
			break
		}
		if bytes.EqualFold(properties[1:nameEnd], []byte("Identity")) {
			return string(properties[valueAt:][:size])
		}
		properties = properties[valueAt:][size:]
	}
	return ""
}
