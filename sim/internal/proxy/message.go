package proxy

import (
	"bytes"
	"cmp"
	"time"

	"brine/internal/py/value"
	"brine/internal/wire/pack"
)

// Direction says where a message goes.
type Direction string

// The directions.
const (
	// Request goes to the master's request port, and Reply comes back from it.
	Request Direction = "request"
	Reply   Direction = "reply"
	// Job goes out on the publish port.
	Job Direction = "job"
)

// Kind says what a request asks. A reply has the kind of its request, and a job the kind Publish.
type Kind string

// The kinds.
const (
	SignIn  Kind = "sign-in"
	Return  Kind = "return"
	Pillar  Kind = "pillar"
	File    Kind = "file"
	Event   Kind = "event"
	Mine    Kind = "mine"
	Peer    Kind = "peer"
	Publish Kind = "publish"
	Runner  Kind = "runner"
	Wheel   Kind = "wheel"
	Token   Kind = "token"
	Other   Kind = "other"
	// Unreadable is a sealed request that none of the keys seen opens.
	Unreadable Kind = "unreadable"
)

// Message is a request, reply or job that passes through.
type Message struct {
	Direction Direction
	// Connection tells the connections of one proxy apart.
	Connection int64
	// Size is its length on the wire.
	Size int
	// Subject costs a decryption the first time that it is called.
	Subject func() Subject
}

// Subject is what a message is about. What it does not say is left empty.
type Subject struct {
	Kind Kind
	// Minion sent the request, or is about to get the job.
	Minion string
	// JID and Metadata are those of a job, a publish or a return.
	JID      string
	Metadata *value.Map
}

// Exchange is a request that had its reply after Wait.
type Exchange struct {
	Connection int64
	// Minion is "" if nothing on the connection has named it.
	Minion string
	// Load is the packed request, and empty if none of the keys seen opens it.
	Load []byte
	Sent time.Time
	Wait time.Duration
}

// Command is Salt's name for the request.
func (e Exchange) Command() string { return cmp.Or(string(text(e.Load, "cmd")), string(Unreadable)) }

// Path is the file or folder that the request is about, if any.
func (e Exchange) Path() string {
	return cmp.Or(string(text(e.Load, "path")), string(text(e.Load, "prefix")))
}

func (k *keyring) loadOf(envelope []byte) []byte {
	if string(text(envelope, "enc")) == "clear" {
		return bytes.Clone(field(envelope, "load"))
	}
	return k.open(string(text(envelope, "id")), text(envelope, "load"))
}

func kindOf(command string) Kind {
	switch command {
	case "_auth":
		return SignIn
	case "_return", "_syndic_return":
		return Return
	case "_pillar":
		return Pillar
	case "_serve_file", "_file_find", "_file_hash", "_file_hash_and_stat", "_file_list", "_file_list_emptydirs",
		"_dir_list", "_symlink_list", "_file_envs", "_file_recv":
		return File
	case "_minion_event":
		return Event
	case "_mine", "_mine_get", "_mine_delete", "_mine_flush":
		return Mine
	case "minion_pub", "minion_publish", "minion_runner", "pub_ret":
		return Peer
	case "publish":
		return Publish
	case "runner":
		return Runner
	case "wheel":
		return Wheel
	case "mk_token", "get_token":
		return Token
	}
	return Other
}

// field and text pick from a packed map without decoding the rest, which may be megabytes.
func field(packed []byte, name string) []byte {
	raw, _ := pack.RawField(packed, name)
	return raw
}

func text(packed []byte, name string) []byte {
	inner, _ := pack.RawString(field(packed, name))
	return inner
}

func metadata(packed []byte) *value.Map {
	found, _ := pack.DecodeMap(field(packed, "metadata"))
	return found
}

func (k *keyring) describeRequest(envelope []byte) Subject {
	if string(text(envelope, "enc")) == "clear" {
		load := field(envelope, "load")
		kind, keywords := kindOf(string(text(load, "cmd"))), "kwargs"
		if kind == Runner {
			keywords = "kwarg"
		}
		return Subject{Kind: kind, JID: string(text(load, "jid")), Metadata: metadata(field(load, keywords))}
	}
	sender := string(text(envelope, "id"))
	load := k.open(sender, text(envelope, "load"))
	if load == nil {
		return Subject{Kind: Unreadable, Minion: sender}
	}
	if sender == "" {
		sender = string(text(load, "id"))
	}
	return Subject{Kind: kindOf(string(text(load, "cmd"))), Minion: sender, JID: string(text(load, "jid")), Metadata: metadata(load)}
}

func (k *keyring) describeJob(envelope []byte, subscriber string) Subject {
	load := k.open("", text(envelope, "load"))
	return Subject{Kind: Publish, Minion: subscriber, JID: string(text(load, "jid")), Metadata: metadata(load)}
}

// registrant returns the id in a TCP subscriber's registration.
func (k *keyring) registrant(envelope []byte) string {
	return string(text(k.open("", text(envelope, "load")), "id"))
}
