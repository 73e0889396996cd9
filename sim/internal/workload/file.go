package workload

import (
	"cmp"
	"context"
	"encoding/hex"
	"strings"

	"brine/internal/wire/crypt"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/deploy"
	"brine/sim/internal/fleet/swarm"
	"brine/sim/internal/marker"
)

const defaultFileSize = 4 << 10

type file struct {
	Size scenarios.Size `yaml:"size" min:"1B" max:"256MiB" doc:"The size of the file that brine makes. By default, 4KiB."`
	Path string         `yaml:"path" doc:"A file that the master has already, to fetch instead. It is compared with the master's own hash of it."`
}

func newFile() any { return &file{} }

func (f *file) Validate(*scenarios.Scenario) error {
	if f.Size > 0 && f.Path != "" {
		return &scenarios.KeyError{Key: "size", Problem: "cannot go with path, whose file has a size of its own"}
	}
	return nil
}

func (f *file) Prepare(setup *Setup) (*Driver, error) {
	if f.Path != "" {
		return f.prepareExisting(setup)
	}
	if !setup.Offer.Has(deploy.Configure) {
		return nil, setup.refusef("has to put a file in the master's file root, which needs a master that brine starts; give it the path of a file that is there already")
	}
	size := cmp.Or(f.Size, defaultFileSize)
	path, content := "brine/"+setup.Name+".dat", setup.payload(0, size)
	digest := marker.Digest(content)
	return memberDriver(setup, deploy.Needs{Files: map[string]string{path: content}}, func(*Submission) history.Digest { return digest },
		func(ctx context.Context, _ *Env, line swarm.Line, _ *Submission) (history.Digest, error) {
			fetched, err := line.FetchFile(ctx, path, int64(size))
			if err != nil {
				return 0, err
			}
			return matching(marker.Digest(string(fetched)), digest)
		})
}

// prepareExisting knows the file only through the master's hash, so its digest is that of whether the two agree.
func (f *file) prepareExisting(setup *Setup) (*Driver, error) {
	agrees := marker.Digest(true)
	return memberDriver(setup, deploy.Needs{}, func(*Submission) history.Digest { return agrees },
		func(ctx context.Context, _ *Env, line swarm.Line, _ *Submission) (history.Digest, error) {
			same, err := matchesItsHash(ctx, line, strings.TrimPrefix(f.Path, "salt://"))
			if err != nil {
				return 0, err
			}
			return matching(marker.Digest(same), agrees)
		})
}

func matchesItsHash(ctx context.Context, line swarm.Line, path string) (bool, error) {
	stated, hashType, err := line.FileHash(ctx, path)
	if err != nil {
		return false, err
	}
	hash, err := crypt.HashType(hashType)
	if err != nil {
		return false, err
	}
	content, err := line.FetchFile(ctx, path, -1)
	if err != nil {
		return false, err
	}
	sum := hash.New()
	sum.Write(content)
	return hex.EncodeToString(sum.Sum(nil)) == stated, nil
}
