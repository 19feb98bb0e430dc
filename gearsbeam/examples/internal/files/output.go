package files

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
)

// Manifest is the file that says that a folder is whole.
const Manifest = "MANIFEST"

const unfinished = ".unfinished-"

// An Output is a folder that one run fills. Each attempt at a file is written under a hidden name
// of its own. The last step gives the attempts that Beam kept their real names, and adds the
// Manifest. So neither a failed run nor a failed bundle leaves anything that looks finished.
//
// From Claim to Sweep an empty file, named just Prefix, keeps other runs out. Without it
// Stage fails, which stops the bundles that go on after a failure or an interrupt.
type Output struct{ Folder, Prefix string }

// NewOutput touches nothing until Claim.
func NewOutput(folder string) Output { return Output{folder, unfinished + rand.Text() + "-"} }

// Claim takes the folder, which must be empty or new. It looks again after leaving its mark,
// so of two runs at most one succeeds.
func (o Output) Claim(ctx context.Context) error {
	if err := o.refuseOthers(ctx); err != nil {
		return err
	}
	if err := o.write(ctx, o.Prefix, func(io.Writer) error { return nil }); err != nil {
		return err
	}
	return o.refuseOthers(ctx)
}

func (o Output) refuseOthers(ctx context.Context) error {
	names, err := List(ctx, o.Folder)
	for _, name := range names {
		if !strings.HasPrefix(name, unfinished) {
			return fmt.Errorf("%s already holds %s; give an empty or new folder", o.Folder, name)
		}
		if name != o.Prefix {
			err = fmt.Errorf("another run is writing to %s; if it was killed, remove its %s* files", o.Folder, unfinished)
		}
	}
	return err
}

// Stage writes a hidden file, and returns its name.
func (o Output) Stage(ctx context.Context, write func(io.Writer) error) (staged string, err error) {
	if err := o.find(ctx, o.Prefix); err != nil {
		return "", fmt.Errorf("the run has lost its claim on %s: %w", o.Folder, err)
	}
	staged = o.Prefix + rand.Text()
	return staged, o.write(ctx, staged, write)
}

func (o Output) find(ctx context.Context, name string) error {
	return With(ctx, o.Folder, func(fs filesystem.Interface) error {
		_, err := fs.Size(ctx, Join(o.Folder, name))
		return err
	})
}

func (o Output) write(ctx context.Context, name string, write func(io.Writer) error) error {
	return With(ctx, o.Folder, func(fs filesystem.Interface) error {
		w, err := fs.OpenWrite(ctx, Join(o.Folder, name))
		if err != nil {
			return err
		}
		buffered := bufio.NewWriter(w)
		err = cmp.Or(write(buffered), buffered.Flush())
		if f, ok := w.(interface{ Sync() error }); ok && err == nil {
			err = f.Sync()
		}
		return cmp.Or(err, w.Close())
	})
}

// A File is a staged file and the name that it is to have.
type File struct{ Staged, Name string }

// Publish names the files, and then writes the manifest. It may be retried.
func (o Output) Publish(ctx context.Context, files []File, manifest string) error {
	if o.find(ctx, Manifest) == nil {
		return o.Sweep(ctx)
	}
	staged, err := o.Stage(ctx, func(w io.Writer) error {
		_, err := io.WriteString(w, manifest)
		return err
	})
	if err != nil {
		return err
	}
	err = With(ctx, o.Folder, func(fs filesystem.Interface) error {
		for _, f := range files {
			if err := o.rename(ctx, fs, f); err != nil {
				return err
			}
		}
		return filesystem.Rename(ctx, fs, Join(o.Folder, staged), Join(o.Folder, Manifest))
	})
	if err != nil {
		return err
	}
	return o.Sweep(ctx)
}

// rename succeeds if an earlier attempt has done it.
func (o Output) rename(ctx context.Context, fs filesystem.Interface, f File) error {
	err := filesystem.Rename(ctx, fs, Join(o.Folder, f.Staged), Join(o.Folder, f.Name))
	if err != nil && o.find(ctx, f.Staged) != nil && o.find(ctx, f.Name) == nil {
		return nil
	}
	return err
}

// Sweep gives up the claim, and then removes the run's other hidden files. A worker and the
// command may both be at it.
func (o Output) Sweep(ctx context.Context) error {
	return With(ctx, o.Folder, func(fs filesystem.Interface) error {
		remover, ok := fs.(filesystem.Remover)
		if !ok {
			return nil
		}
		_ = remover.Remove(ctx, Join(o.Folder, o.Prefix)) // if it is left, it is listed below
		names, err := List(ctx, o.Folder)
		for _, name := range names {
			if !strings.HasPrefix(name, o.Prefix) {
				continue
			}
			if failure := remover.Remove(ctx, Join(o.Folder, name)); failure != nil && o.find(ctx, name) == nil {
				err = failure
			}
		}
		return err
	})
}
