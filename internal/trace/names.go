package trace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gogears/gogears/context"
)

// This file turns the names that a user gives into paths that are safe to write.

// standardError stands for no file, but a summary there at the end.
const standardError = "-"

var formats = map[string]Format{".json": JSON, ".dot": DOT, ".gv": DOT, ".txt": Summary}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// claims counts the runtimes of this process that have asked for each file.
var claims = struct {
	sync.Mutex
	count map[string]int
}{count: map[string]int{}}

// claim calls use with the paths that a runtime is to have, once all of them have been checked.
// After an error the names are still free.
func claim(names []string, use func(paths []string) error) error {
	claims.Lock()
	defer claims.Unlock()
	var asked, paths []string
	for _, name := range names {
		path, err := expand(name)
		if slices.Contains(asked, path) {
			continue // as by both a flag and the environment
		}
		if asked = append(asked, path); err == nil && path != standardError {
			path = numbered(path, claims.count[path]+1)
			err = replaceable(path)
		}
		if err != nil {
			return fmt.Errorf("trace file %s: %w", name, err)
		}
		paths = append(paths, path)
	}
	if err := use(paths); err != nil {
		return err
	}
	for _, path := range asked {
		claims.count[path]++
	}
	return nil
}

// expand makes a name absolute, since the program may change its directory.
func expand(name string) (string, error) {
	if name == standardError {
		return name, nil
	}
	if _, known := formats[extension(name)]; !known {
		return "", fmt.Errorf("%w: the name must end in .json, .dot, .gv or .txt, or be - for a summary on standard error", context.ErrInvalid)
	}
	return filepath.Abs(strings.ReplaceAll(name, "%p", strconv.Itoa(os.Getpid())))
}

func numbered(path string, n int) string {
	if n == 1 {
		return path
	}
	ext := filepath.Ext(path)
	return fmt.Sprintf("%s.%d%s", strings.TrimSuffix(path, ext), n, ext)
}

// heading matches the start of each format, and not a text that merely speaks of one.
const heading = `^(\{"otherData":\{"` + signature + `":|// ` + signature + `\ndigraph |` + signature + `: \d+ gears and \d+ transfers\n)`

// replaceable keeps a mistyped name from costing the user a file.
func replaceable(path string) error {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 128))
	if len(start) > 0 && !regexp.MustCompile(heading).Match(start) {
		return fmt.Errorf("%w, and is not a trace; remove it, or give another name", &fs.PathError{Op: "replace", Path: path, Err: fs.ErrExist})
	}
	return err
}
