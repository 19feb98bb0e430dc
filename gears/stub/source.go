package stub

import (
	"fmt"
	"io/fs"
	"sync"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/fingerprint"
)

// Source is a declaration that a kernel was compiled from.
type Source struct {
	File, Decl string
	Hash       uint64
}

// parsed holds the prints of each text, since many kernels share a file.
var parsed sync.Map

// Check returns the line where the declaration starts in files, or an error if
// it is no longer what was compiled.
func (s Source) Check(files fs.FS) (line int, err error) {
	text, err := fs.ReadFile(files, s.File)
	if err != nil {
		return 0, err
	}
	prints, ok := parsed.Load(string(text))
	if !ok {
		if prints, err = fingerprint.File(s.File, string(text)); err != nil {
			return 0, err
		}
		parsed.Store(string(text), prints)
	}
	now := prints.(map[string]fingerprint.Print)[s.Decl] //nolint:forcetypeassert // nothing else is stored
	if now.Hash != s.Hash {
		return 0, fmt.Errorf("%w: %s in %s has changed since the kernel was compiled; run go generate", gears.ErrInvalid, s.Decl, s.File)
	}
	return now.Line, nil
}

func (k *Kernel) checkSources() (lines map[string]int, err error) {
	lines = map[string]int{}
	for _, s := range k.Sources {
		if lines[s.Decl], err = s.Check(k.Files); err != nil {
			return nil, err
		}
	}
	return lines, nil
}
