package compiler

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// modulePath lies under this one, so that test code can import difftest.
const modulePath = "github.com/gogears/gogears/internal/compiler/scratch"

const preamble = "package k\n\nimport \"github.com/gogears/gogears/gears\"\n\n"

// module is a user's module that requires this checkout.
type module struct {
	t   *testing.T
	dir string
}

func newModule(t *testing.T, dir string) module {
	t.Helper()
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("needs the go command")
	}
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	m, ours := module{t, dir}, module{t, root}
	_, requirements, _ := strings.Cut(ours.read("go.mod"), "\n")
	m.write("go.mod", "module "+modulePath+"\n"+requirements+
		"\nrequire github.com/gogears/gogears v0.0.0\nreplace github.com/gogears/gogears => \""+filepath.ToSlash(root)+"\"\n")
	m.write("go.sum", ours.read("go.sum"))
	return m
}

func (m module) read(name string) string {
	m.t.Helper()
	text, err := os.ReadFile(filepath.Join(m.dir, name))
	if err != nil {
		m.t.Fatal(err)
	}
	return string(text)
}

func (m module) write(name, text string) {
	m.t.Helper()
	name = filepath.Join(m.dir, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o750); err != nil {
		m.t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		m.t.Fatal(err)
	}
}

func (m module) compile() *Package {
	m.t.Helper()
	packages, err := Compile(m.dir, ".")
	if err != nil {
		m.t.Fatal(err)
	}
	return packages[0]
}

func (m module) generate() *Package {
	m.t.Helper()
	p := m.compile()
	if err := p.Write(); err != nil {
		m.t.Fatal(err)
	}
	return p
}

func (m module) goCommand(args ...string) (output string, err error) {
	cmd := exec.CommandContext(m.t.Context(), "go", args...)
	cmd.Dir = m.dir
	text, err := cmd.CombinedOutput()
	return string(text), err
}
