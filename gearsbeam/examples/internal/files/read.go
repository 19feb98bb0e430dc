// Package files reads and writes through Beam's file systems, so a path may be local or, say, gs://.
package files

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/local" // for paths with no scheme
)

// With calls use with the file system of a path.
func With(ctx context.Context, path string, use func(filesystem.Interface) error) error {
	fs, err := filesystem.New(ctx, path)
	if err != nil {
		return err
	}
	defer fs.Close()
	return use(fs)
}

// Read calls read with a file's contents.
func Read(ctx context.Context, path string, read func(io.Reader) error) error {
	return With(ctx, path, func(fs filesystem.Interface) error {
		r, err := fs.OpenRead(ctx, path)
		if err != nil {
			return err
		}
		defer r.Close()
		return read(r)
	})
}

// Join is not path.Join, which would clean the slashes out of a scheme.
func Join(folder, name string) string { return strings.TrimSuffix(folder, "/") + "/" + name }

var literally = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", `\`, `[\\]`)

// List returns the names in a folder. One that does not exist is empty.
func List(ctx context.Context, folder string) (names []string, err error) {
	err = With(ctx, folder, func(fs filesystem.Interface) error {
		names, err = fs.List(ctx, Join(literally.Replace(filepath.ToSlash(folder)), "*"))
		return err
	})
	for i, name := range names {
		names[i] = filepath.Base(name)
	}
	return names, err
}
