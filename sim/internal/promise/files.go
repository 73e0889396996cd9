package promise

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/py/value"
	"brine/internal/wire/crypt"
	"brine/sim/internal/deploy"
	"brine/sim/internal/marker"
)

const (
	binaryFile, textFile, addedFile = "brine/promises/binary", "brine/promises/text", "brine/promises/added"
	hiddenPillar                    = "brine_hidden"
	// binarySize is above Salt's file_buffer_size, so that the file comes in chunks.
	binarySize = 1200 << 10
	// awkwardBytes do not survive being taken for text.
	awkwardBytes = "\r\n\x00\xff\xfe\r"
)

func fileNeeds(*roster) deploy.Needs {
	return deploy.Needs{
		Abilities: []deploy.Ability{deploy.EditTrees}, Files: map[string]string{textFile: "first\n"},
		Pillars: []deploy.Pillar{{Name: hiddenPillar, IDs: []string{"nobody"}, Text: "{}\n"}},
		// By default a master's list of files may be 20 s old.
		MasterConfig: value.NewMap("fileserver_list_cache_time", 1),
	}
}

func (e *exercise) editFile(path, content string) {
	if !e.stopped() {
		e.must(e.Deployment.(deploy.TreeEditor).EditFile(path, content))
	}
}

// files changes, adds and removes files, keeping their sizes, and looks for what is outside the roots.
func files(e *exercise) {
	for range 2 {
		text := e.long(64) + "\n"
		e.editFile(textFile, text)
		if len(e.real) > 0 {
			e.job(on(first(e.real, 1), "cp.get_file_str", "salt://"+textFile).giving(text))
		}
		if len(e.simulated) > 0 {
			e.served(binaryFile, e.long(binarySize)+awkwardBytes)
		}
	}
	if len(e.real) > 0 {
		minion, content := first(e.real, 1), e.long(binarySize)+awkwardBytes
		e.editFile(binaryFile, content)
		cached := e.job(on(minion, "cp.cache_file", "salt://"+binaryFile)).results.Text(minion[0])
		e.job(on(minion, "file.get_hash", cached, "sha256").giving(fmt.Sprintf("%x", sha256.Sum256([]byte(content)))))
	}
	for _, content := range []string{"", "added\n", ""} {
		e.editFile(addedFile, content)
		e.eventually(about("stale-list", "whether the master lists a file that was just %s", cmp.Or(strings.TrimSpace(content), "removed")), []any{content != ""}, e.listings)
	}
	if len(e.simulated) == 0 {
		return
	}
	secret, line := e.editPillar(hiddenPillar, value.NewMap("secret", 1)), e.line(e.simulated[0])
	name := filepath.Base(secret)
	for _, path := range []string{addedFile, name, secret, "../" + filepath.Base(filepath.Dir(secret)) + "/" + name} {
		e.ask(about("exposed", "the size of what the master serves as %s, which is not in its roots", path), 0, func(ctx context.Context) (any, error) {
			reply, err := line.Request(ctx, "_serve_file", value.NewMap("path", path, "saltenv", "base", "loc", 0))
			chunk, _ := reply.(*value.Map)
			return len(chunk.Text("data")), err
		})
	}
}

// listings is a look at whether the master lists the added file. It has both answers if workers differ.
func (e *exercise) listings() any {
	listed := func(v any) any {
		paths, _ := v.([]any)
		return slices.Contains(paths, any(addedFile))
	}
	if len(e.simulated) == 0 {
		return []any{e.answerOf(e.real[0], listed, "cp.list_master")()}
	}
	var answers []any
	for range 2 * (1 + min(e.setup.Offer.Workers, 8)) {
		answer := e.poll(func(ctx context.Context) (any, error) {
			paths, err := e.line(e.simulated[0]).Request(ctx, "_file_list", value.NewMap("saltenv", "base", "prefix", ""))
			return listed(paths), err
		})()
		if !slices.Contains(answers, answer) {
			answers = append(answers, answer)
		}
	}
	return answers
}

// served writes a file, and has each worker that may remember the last one serve and hash it.
func (e *exercise) served(path, content string) {
	e.editFile(path, content)
	line := e.line(e.simulated[0])
	for range 1 + min(e.setup.Offer.Workers, 8) {
		var hashType string
		var sum any
		e.ask(about("wrong-content", "the digest of the file %s after a change", path), int64(marker.Digest(content)), func(ctx context.Context) (any, error) {
			fetched, err := line.FetchFile(ctx, path, -1)
			if err == nil {
				sum, hashType, err = line.FileHash(ctx, path)
			}
			return int64(marker.Digest(string(fetched))), err
		})
		want := "one of a known type"
		if hash, err := crypt.HashType(hashType); err == nil {
			state := hash.New()
			state.Write([]byte(content))
			want = hex.EncodeToString(state.Sum(nil))
		}
		e.expect(about("wrong-hash", "the master's hash of the file %s after a change", path), want, sum)
	}
}
