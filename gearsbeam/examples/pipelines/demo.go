package main

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// demo works in a temporary folder, so its workers must be on this machine. The digests
// are the same on every device and runner.
func (c command) demo(ctx context.Context) error {
	if c.keys < 1 {
		return fmt.Errorf("-keys must be positive, not %d", c.keys)
	}
	root, err := os.MkdirTemp("", "pipelines-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)

	keys, pictures := filepath.Join(root, "keys"), filepath.Join(root, "pictures")
	if err := errors.Join(writeKeys(keys, c.keys), writePictures(pictures)); err != nil {
		return err
	}
	c.in, c.out = filepath.Join(keys, "*"), filepath.Join(root, "sorted")
	if err := c.sort(ctx); err != nil {
		return err
	}
	if err := c.digest(); err != nil {
		return err
	}
	c.in, c.out = pictures, filepath.Join(root, "filtered")
	if err := c.filter(ctx); err != nil {
		return err
	}
	return c.digest()
}

// writeKeys makes keys that are hard on a partition: half are one value, and the rest crowd
// around zero.
func writeKeys(folder string, n int) error {
	const perFile = 1 << 22
	random := rand.New(rand.NewPCG(1, 2))
	err := os.Mkdir(folder, 0o777)
	for first := 0; first < n && err == nil; first += perFile {
		var bytes []byte
		for range min(perFile, n-first) {
			key := int64(42)
			if random.IntN(2) == 0 {
				key = int64(random.Uint64()) >> random.IntN(64)
			}
			bytes = binary.LittleEndian.AppendUint64(bytes, uint64(key))
		}
		err = os.WriteFile(filepath.Join(folder, fmt.Sprint(first)), bytes, 0o666)
	}
	return err
}

// writePictures makes rings of several sizes, and one file that is cut short.
func writePictures(folder string) error {
	err := errors.Join(os.Mkdir(folder, 0o777), os.WriteFile(filepath.Join(folder, "torn.pgm"), []byte("P5 64 64 255\nabc"), 0o666))
	for i := 1; i <= 6 && err == nil; i++ {
		width, height := 160*i, 120*i
		file := fmt.Appendf(nil, "P5 %d %d 255\n", width, height)
		for y := range height {
			for x := range width {
				file = append(file, byte((x*x+y*y)/width))
			}
		}
		err = os.WriteFile(filepath.Join(folder, fmt.Sprintf("rings%d.pgm", i)), file, 0o666)
	}
	return err
}

func (c command) digest() error {
	entries, err := os.ReadDir(c.out)
	if err != nil {
		return err
	}
	hash := sha256.New()
	for _, entry := range entries {
		contents, err := os.ReadFile(filepath.Join(c.out, entry.Name()))
		if err != nil {
			return err
		}
		hash.Write(contents)
	}
	fmt.Fprintf(c.reporter, "  digest %.8x\n", hash.Sum(nil))
	return nil
}
