package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const rows = `{"case":"a","peer":"x<y","ours_ns":2000,"peer_ns":5000,"ratio":2.5,"size":65536}
{"case":"a","peer":"ours-avx2","ours_ns":2000,"peer_ns":1000,"ratio":0.5,"size":65536}
{"case":"a/sweep","peer":"x<y","ours_ns":20,"peer_ns":10,"ratio":0.5,"size":10}
{"case":"ab","peer":"z","ours_ns":1,"peer_ns":1,"ratio":1,"size":10}
`

func publish(t *testing.T, page string) (read func(name string) string, err error) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{"page.md": page, "rows": rows} {
		if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return func(name string) string {
		content, err := os.ReadFile(filepath.Clean(name))
		if err != nil {
			t.Fatal(err)
		}
		return string(content)
	}, run([]string{"page.md", "cpu=rows"})
}

func TestTablesAndChartsAreReplaced(t *testing.T) {
	const rest = "\ntext\n<!-- gpu: .* -->\n| kept |\n<!-- cpu: a .* -->\n![](c.svg)\n"
	read, err := publish(t, "<!-- cpu: a .* -->\n| old |\n"+rest)
	want := "<!-- cpu: a .* -->\n| case | size | ours | `ours-avx2` | `x<y` |\n| --- | --- | --- | --- | --- |\n" +
		"| `a` | 10 | 20 ns |  | 10 ns, **0.50** |\n| `a` | 2^16 | 2 µs | 1 µs | 5 µs, 2.50 |\n" + rest
	if got := read("page.md"); err != nil || got != want {
		t.Fatalf("%v; got\n%s", err, got)
	}
	var svg struct {
		Texts []string `xml:"text"`
	}
	if err := xml.Unmarshal([]byte(read("c.svg")), &svg); err != nil || !slices.Contains(svg.Texts, "x<y 2.50") || slices.Contains(svg.Texts, "ab, 10") {
		t.Errorf("%v; the chart has %q", err, svg.Texts)
	}
}

func TestAMissingCaseChangesNothing(t *testing.T) {
	const page = "<!-- cpu: a .* -->\n| old |\n\n<!-- cpu: b .* -->\n| old |\n"
	read, err := publish(t, page)
	if err == nil || !strings.Contains(err.Error(), "no row matches b") || read("page.md") != page {
		t.Errorf("%v; the page is\n%s", err, read("page.md"))
	}
}
