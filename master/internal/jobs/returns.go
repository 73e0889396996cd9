package jobs

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"strconv"
	"sync"
	"syscall"

	"brine/internal/py/value"
	"brine/internal/wire/pack"
)

const (
	// manyAlike is how far one return must outnumber a job's others before further copies of it are links.
	// So the cache of a job on a smaller fleet has the very files that Salt's has.
	manyAlike = 1000
	// longestAlike bounds what is kept in memory of each open job.
	longestAlike = 4 << 10
)

// packedReturn is the content of a minion's folder. Out is empty if the return names no outputter.
type packedReturn struct{ result, out string }

func packReturn(load *value.Map) (packedReturn, error) {
	kept := value.NewMapSized(3)
	for _, field := range []any{"return", "retcode", "success"} {
		if v, ok := load.Lookup(field); ok {
			kept.Set(field, v)
		}
	}
	result, err := pack.Encode(kept)
	var out []byte
	if name, ok := load.Lookup("out"); ok && err == nil {
		out, err = pack.Encode(name)
	}
	return packedReturn{string(result), string(out)}, err
}

// usualReturn follows the return that most of a job's minions give, by Boyer and Moore's majority vote.
type usualReturn struct {
	mu     sync.Mutex
	packed packedReturn
	// holder is a minion whose folder has it.
	holder string
	lead   int
}

func (u *usualReturn) holderOf(packed packedReturn) (id string, usual bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.holder, u.lead >= manyAlike && u.packed == packed
}

// count takes in a return that has been written to the folder of id.
func (u *usualReturn) count(id string, packed packedReturn) {
	u.mu.Lock()
	defer u.mu.Unlock()
	switch {
	case u.packed == packed:
		u.holder, u.lead = id, u.lead+1
	case u.lead >= manyAlike:
	case u.lead > 0:
		u.lead--
	case len(packed.result)+len(packed.out) <= longestAlike:
		u.packed, u.holder, u.lead = packed, id, 1
	}
}

// store keeps a return whole or not at all. Its error is fs.ErrExist for the second of a minion.
func (f *folder) store(id string, packed packedReturn) error {
	// A link takes one change to the file system, where a folder takes four and two blocks.
	if holder, usual := f.usual.holderOf(packed); usual && f.holds(holder) && os.Symlink(holder, f.path+"/"+id) == nil {
		return nil
	}
	draft := f.path + "/.tmp-" + strconv.FormatUint(rand.Uint64(), 36)
	err := packed.write(draft)
	if err == nil {
		if err = syscall.Rename(draft, f.path+"/"+id); errors.Is(err, syscall.ENOTDIR) {
			err = fs.ErrExist // The first is a link.
		}
	}
	if err != nil {
		_ = os.RemoveAll(draft)
		return err
	}
	f.usual.count(id, packed)
	return nil
}

// holds is false for a return that has gone since it was written, as when someone empties the cache.
func (f *folder) holds(id string) bool {
	return syscall.Access(f.path+"/"+id+"/"+returnFile, syscall.F_OK) == nil
}

func (p packedReturn) write(dir string) error {
	if err := os.Mkdir(dir, 0o750); err != nil {
		return err
	}
	if p.out != "" {
		if err := writeNew(dir+"/"+outFile, p.out); err != nil {
			return err
		}
	}
	return writeNew(dir+"/"+returnFile, p.result)
}

func writeNew(path, data string) error {
	// With O_NONBLOCK, which means nothing for a file, Go spares four fcntl calls.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(data)
	return errors.Join(err, file.Close())
}
