package difftest

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var kernelVariable = regexp.MustCompile(`(?m)^var gearsc_(\w+) = stub\.Kernel\{`)

// Vectorised fails the test unless the package in the current folder has vector code for all
// its instances but the listed ones. Without it, comparing levels could compare Go with itself.
func Vectorised(t *testing.T, except ...string) {
	t.Helper()
	stubs, err := os.ReadFile("gears_gen.go")
	if os.IsNotExist(err) {
		t.Skip("needs the package's source")
	}
	installed, err := os.ReadFile("gears_gen_amd64.go")
	instances := kernelVariable.FindAllStringSubmatch(string(stubs), -1)
	if err != nil || instances == nil {
		t.Fatalf("found %d instances: %v", len(instances), err)
	}
	for _, match := range instances {
		name := match[1]
		if has := strings.Contains(string(installed), "gearsc_"+name+".SetVectorBody("); has == slices.Contains(except, name) {
			t.Errorf("%s has vector code: %t", name, has)
		}
	}
}
