package harness

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
)

// PackedPeers is the folder, beside a packed executable, that holds its peers.
const PackedPeers = "peers-built"

// Pack writes the Go program in the current folder, and the peers of cases that are
// installed, to folder. It runs there with no Go, compiler or peer library.
func (r *Runner) Pack(cases []Case, folder string) error {
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", filepath.Join(folder, "bench"), ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if _, err := output(build); err != nil {
		return err
	}
	peers := filepath.Join(folder, PackedPeers)
	if err := errors.Join(os.RemoveAll(peers), os.Mkdir(peers, 0o755)); err != nil {
		return err
	}
	r.locate(cases)
	for program, built := range r.folders {
		if built != "" {
			r.fail(os.CopyFS(filepath.Join(peers, program.name()), os.DirFS(built)))
		}
	}
	return errors.Join(r.failures...)
}
