package files

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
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
type Output struct{ Folder, Prefix string }

// NewOutput refuses a folder that has anything in it but the hidden files of a run that was killed.
func NewOutput(ctx context.Context, folder string) (Output, error) {
	if folder == "" {
		return Output{}, errors.New("the output folder has no name")
	}
	names, err := List(ctx, folder)
	for _, name := range names {
		if !strings.HasPrefix(name, unfinished) {
			return Output{}, fmt.Errorf("%s already holds %s; give an empty or new folder", folder, name)
		}
	}
	return Output{folder, unfinished + rand.Text() + "-"}, err
}

// Stage writes a hidden file, and returns its name.
func (o Output) Stage(ctx context.Context, write func(io.Writer) error) (staged string, err error) {
	staged = o.Prefix + rand.Text()
	return staged, With(ctx, o.Folder, func(fs filesystem.Interface) error {
		w, err := fs.OpenWrite(ctx, Join(o.Folder, staged))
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
	from, to := Join(o.Folder, f.Staged), Join(o.Folder, f.Name)
	err := filesystem.Rename(ctx, fs, from, to)
	if err != nil {
		_, gone := fs.Size(ctx, from)
		if _, missing := fs.Size(ctx, to); gone != nil && missing == nil {
			return nil
		}
	}
	return err
}

// Sweep removes the run's hidden files.
func (o Output) Sweep(ctx context.Context) error {
	names, err := List(ctx, o.Folder)
	return cmp.Or(err, With(ctx, o.Folder, func(fs filesystem.Interface) (err error) {
		remover, ok := fs.(filesystem.Remover)
		for _, name := range names {
			if ok && strings.HasPrefix(name, o.Prefix) {
				err = cmp.Or(err, remover.Remove(ctx, Join(o.Folder, name)))
			}
		}
		return err
	}))
}
