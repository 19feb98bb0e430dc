// Publish writes the output of "bench -json" into the tables and charts of a page.
//
//	go -C bench run ./publish PAGE NAME=FILE...
//
// A line <!-- NAME: REGEX --> in the page stands for the rows of that file whose case and
// size, with a space between, match. It is followed by their table or, if the next line is
// an image, by their chart. Whatever names no given file is left alone.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gogears/gogears/bench/internal/harness"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) < 2 {
		return errors.New("usage: publish PAGE NAME=FILE [NAME=FILE]")
	}
	runs := map[string][]harness.Row{}
	for _, arg := range args[1:] {
		name, file, ok := strings.Cut(arg, "=")
		if !ok {
			return fmt.Errorf("%q is not NAME=FILE", arg)
		}
		rows, err := readRows(file)
		if err != nil {
			return err
		}
		runs[name] = append(runs[name], rows...)
	}
	page, err := os.ReadFile(args[0])
	if err != nil {
		return err
	}
	text, files, err := fill(string(page), runs)
	if err != nil {
		return fmt.Errorf("%s: %w", args[0], err)
	}
	files[filepath.Base(args[0])] = text
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(filepath.Dir(args[0]), name), []byte(content), 0o644))
	}
	return err
}

func readRows(file string) (rows []harness.Row, err error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	for lines := json.NewDecoder(f); lines.More(); {
		var row harness.Row
		if err := lines.Decode(&row); err != nil {
			return nil, fmt.Errorf("%s, row %d: %w", file, len(rows)+1, err)
		}
		rows = append(rows, row)
	}
	return rows, nil
}
