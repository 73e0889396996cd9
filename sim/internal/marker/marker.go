// Package marker marks the jobs of a run so that each can be recognised, and
// its contents verified, wherever it is seen.
//
// The token and the payload travel in the job's metadata, which every release
// of Salt carries to the minion and copies into the return.
package marker

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"brine/internal/event"
	"brine/internal/py/value"
	"brine/sim/history"
)

const (
	tokenKey   = "brine"
	payloadKey = "payload"
	// functionKey is set where the submission is itself a call of findJob.
	functionKey = "function"
	findJob     = "saltutil.find_job"
)

// Run identifies one run, so that two runs on one master keep their jobs apart.
// The empty Run owns no job.
type Run string

// Token names a submission. A job that cannot carry Metadata, as in a batch, takes it as its first argument.
func (r Run) Token(submission int64) string {
	return string(r) + ":" + strconv.FormatInt(submission, 10)
}

// Metadata returns what a submission carries.
func (r Run) Metadata(submission int64, payload string) *value.Map {
	metadata := value.NewMap(tokenKey, r.Token(submission))
	if payload != "" {
		metadata.Set(payloadKey, payload)
	}
	return metadata
}

// MetadataFor is Metadata for a function of the user's choice.
func (r Run) MetadataFor(function string, submission int64, payload string) *value.Map {
	if function == findJob {
		return r.Metadata(submission, payload).Set(functionKey, function)
	}
	return r.Metadata(submission, payload)
}

// Submission returns the submission that a job or a return belongs to, or 0 if it is not of this run.
func (r Run) Submission(load *value.Map) int64 {
	// Salt's callers pass a job's metadata on to the question whether it is still running.
	if load.Text("fun") == findJob && load.Map("metadata").Text(functionKey) != findJob {
		return 0
	}
	token := load.Map("metadata").Text(tokenKey)
	for _, key := range []string{"arg", "fun_args"} {
		if args := load.List(key); token == "" && len(args) > 0 {
			token, _ = args[0].(string)
		}
	}
	number, ours := strings.CutPrefix(token, string(r)+":")
	submission, err := strconv.ParseInt(number, 10, 64)
	if !ours || err != nil || r == "" {
		return 0
	}
	return submission
}

// Received describes a decoded publish. Minions that share the publish can
// share this, and set its Minion and Master.
func (r Run) Received(job *value.Map) event.Received {
	about := event.Subject{Submission: r.Submission(job), JID: job.Text("jid")}
	return event.Received{Subject: about, Payload: PayloadDigest(job), Args: ArgsDigest(job.Text("fun"), job.List("arg"))}
}

// PayloadDigest is the digest of the payload that a job or a return carries.
func PayloadDigest(load *value.Map) history.Digest {
	return Digest(load.Map("metadata").Text(payloadKey))
}

// ArgsDigest is the digest of a call as it stands in a publish.
func ArgsDigest(function string, args []any) history.Digest {
	return Digest(append([]any{function}, args...))
}

// Digest checksums a value. The order of a map's keys does not count, as Python 2 does not keep it.
func Digest(v any) history.Digest {
	sum := sha256.New()
	write(sum, v)
	const bits = 52
	return history.Digest(binary.BigEndian.Uint64(sum.Sum(nil))>>(64-bits) | 1)
}

func write(sum hash.Hash, v any) {
	switch v := value.From(v).(type) {
	case string:
		fmt.Fprintf(sum, "s%d:%s", len(v), v)
	case []any:
		fmt.Fprintf(sum, "l%d:", len(v))
		for _, item := range v {
			write(sum, item)
		}
	case *value.Map:
		// Keys count as text, because salt-api's JSON has no other kind.
		pairs := make([]history.Digest, 0, v.Len())
		for key, item := range v.Named() {
			pairs = append(pairs, Digest([]any{key, item}))
		}
		slices.Sort(pairs)
		fmt.Fprintf(sum, "m%d;", pairs)
	default:
		fmt.Fprintf(sum, "%s;", value.Repr(v))
	}
}

// Payload returns size bytes of text that differ with the seed and the stream.
// It holds only letters, so that no YAML reader or shell on the way takes it for anything else.
func Payload(seed, stream int64, size int) string {
	const letters = "bcdghjkmpqvwxzBCDGHJKMPQVWXZaiuA"
	random := rand.New(rand.NewPCG(uint64(seed), uint64(stream)))
	text := make([]byte, size)
	var bits uint64
	for i := range text {
		if i%12 == 0 {
			bits = random.Uint64()
		}
		text[i] = letters[bits%uint64(len(letters))]
		bits /= uint64(len(letters))
	}
	return string(text)
}
