package zmtp

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/go-zeromq/zmq4"
)

const roleProperty, identityProperty = "Socket-Type", "Identity"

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
	if !ready {
		return ""
	}
	_, identity, _ := readProperties(properties)
	return identity
}

func readProperties(properties []byte) (role, identity string, whole bool) {
	for len(properties) > 0 {
		nameEnd := 1 + int(properties[0])
		valueAt := nameEnd + 4
		if len(properties) < valueAt {
			break
		}
		size := uint64(binary.BigEndian.Uint32(properties[nameEnd:]))
		if size > uint64(len(properties)-valueAt) {
			break
		}
		switch name, text := properties[1:nameEnd], properties[valueAt:][:size]; {
		case bytes.EqualFold(name, []byte(roleProperty)):
			role = string(text)
		case bytes.EqualFold(name, []byte(identityProperty)):
			identity = string(text)
		}
		properties = properties[valueAt:][size:]
	}
	return role, identity, len(properties) == 0
}

// nullMechanism is the library's NULL mechanism with a handshake of our own. The library's builds a Unicode caser for each property,
// which took a twentieth of a large fleet's CPU.
type nullMechanism struct{ zmq4.Security }

func (nullMechanism) Handshake(conn *zmq4.Conn, _ bool) error {
	var ours []byte
	for _, name := range []string{roleProperty, identityProperty} {
		ours = append(append(ours, byte(len(name))), name...)
		ours = append(binary.BigEndian.AppendUint32(ours, uint32(len(conn.Meta[name]))), conn.Meta[name]...)
	}
	if err := conn.SendCmd(zmq4.CmdReady, ours); err != nil {
		return err
	}
	theirs, err := conn.RecvCmd()
	if err != nil {
		return err
	}
	role, identity, whole := readProperties(theirs.Body)
	if theirs.Name != zmq4.CmdReady || !whole {
		return fmt.Errorf("%w: a malformed READY command", ErrProtocol)
	}
	conn.Peer.Meta[roleProperty], conn.Peer.Meta[identityProperty] = role, identity
	return nil
}
