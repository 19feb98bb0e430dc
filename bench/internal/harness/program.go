package harness

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A Program is a C++ or CUDA source file that holds one or more peers.
type Program struct {
	// Files are the source, then the project's headers that it includes.
	Files []string
	Flags []string
	// Native compiles for the toolchain's processor, and no older one.
	Native bool
	// Tunes says that the program times itself as it sets up, so it must do that alone.
	Tunes bool
	// Header is the library's header, whose absence means that it is not installed.
	Header string
	// Libraries are the shared libraries to keep beside the executable.
	Libraries []string
	// Install says how to get what the program needs.
	Install string
}

// errMissing marks a peer that is not installed, which is no failure.
var errMissing = errors.New("not found")

func (p *Program) name() string { return strings.TrimSuffix(p.Files[0], filepath.Ext(p.Files[0])) }

func (p *Program) cuda() bool { return filepath.Ext(p.Files[0]) == ".cu" }

func (p *Program) missing(what string) error {
	return fmt.Errorf("%s %w; %s", what, errMissing, p.Install)
}

// A Toolchain finds each program's folder, which holds its executable and its libraries.
type Toolchain struct {
	// Built, if set, holds the folders, and nothing is compiled.
	Built string
	// Sources is the folder of the programs' files.
	Sources string
	// Cache keeps the folders between runs.
	Cache string
	// Arch is the GPU architecture to compile for, and Processor the -march of Native programs.
	Arch, Processor string
}

func (t Toolchain) folder(p *Program, notef func(string, ...any)) (string, error) {
	if t.Built != "" {
		folder := filepath.Join(t.Built, p.name())
		if _, err := os.Stat(folder); err != nil {
			return "", p.missing(folder)
		}
		return folder, nil
	}
	command := t.command(p)
	if _, err := exec.LookPath(command[0]); err != nil {
		return "", p.missing(command[0])
	}
	key, err := t.fingerprint(p, command)
	if err != nil {
		return "", err
	}
	folder := filepath.Join(t.Cache, p.name()+"-"+key)
	if _, err := os.Stat(folder); err == nil {
		return folder, nil
	}
	if !hasHeader(command[0], p.Header) {
		return "", p.missing(p.Header)
	}
	notef("building %s", p.Files[0])
	return folder, t.build(p, command, folder)
}

func (t Toolchain) command(p *Program) []string {
	command := []string{"g++", "-pthread"}
	if p.cuda() {
		command = []string{"nvcc", "-arch=" + t.Arch}
	}
	if p.Native {
		command = append(command, "-march="+t.Processor)
	}
	source := filepath.Join(t.Sources, p.Files[0])
	return slices.Concat(command, []string{"-std=c++20", "-O3", "-DNDEBUG", "-Xlinker", "-s", source}, p.Flags)
}

// fingerprint covers all that decides the executable, short of the libraries' own files.
func (t Toolchain) fingerprint(p *Program, command []string) (string, error) {
	version, err := output(exec.Command(command[0], "--version"))
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	fmt.Fprintln(hash, version, command, os.Getenv("CPATH"), os.Getenv("LIBRARY_PATH"))
	for _, file := range p.Files {
		text, err := os.ReadFile(filepath.Join(t.Sources, file))
		if err != nil {
			return "", err
		}
		hash.Write(text)
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil)), nil
}

func hasHeader(compiler, header string) bool {
	probe := exec.Command(compiler, "-E", "-x", "c++", "-")
	probe.Stdin = strings.NewReader("#if !__has_include(<" + header + ">)\n#error\n#endif\n")
	return probe.Run() == nil
}

// build fills a scratch folder and renames it, so that the cache never holds half a build.
func (t Toolchain) build(p *Program, command []string, folder string) error {
	if err := os.MkdirAll(t.Cache, 0o755); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(t.Cache, "building-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	arguments := slices.Concat(command[1:], []string{"-o", filepath.Join(scratch, p.name())})
	if _, err := output(exec.Command(command[0], arguments...)); err != nil {
		return err
	}
	for _, library := range p.Libraries {
		if err := copyLibrary(library, scratch); err != nil {
			return err
		}
	}
	return os.Rename(scratch, folder)
}

func copyLibrary(name, folder string) error {
	path, err := output(exec.Command("g++", "-print-file-name="+name))
	if err != nil {
		return err
	}
	library, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, name), library, 0o644)
}

func output(cmd *exec.Cmd) (string, error) {
	text, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%v: %w\n%s", cmd, err, text)
	}
	return strings.TrimSpace(string(text)), nil
}
