// Package docs checks the manual against the code.
package docs

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	sample      = regexp.MustCompile("(?s)```go\n(.*?)```")
	link        = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\d _-]`)
	root        = os.DirFS("..")
)

// read returns the files with the extension, by path.
func read(t *testing.T, extension string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case path.Ext(name) == extension:
			text, err := fs.ReadFile(root, name)
			files[name] = string(text)
			return err
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func words(code string) string { return strings.Join(strings.Fields(code), " ") }

// strays returns the Go samples of a page that stand in none of the sources.
func strays(page string, sources []string) (missing []string) {
	for _, match := range sample.FindAllStringSubmatch(page, -1) {
		want := words(match[1])
		if !slices.ContainsFunc(sources, func(source string) bool { return strings.Contains(source, want) }) {
			missing = append(missing, match[1])
		}
	}
	return missing
}

// Samples are excerpts of examples and tests, which compile and run them.
func TestEveryGoSampleIsAnExcerptOfTheCode(t *testing.T) {
	var sources []string
	for _, source := range read(t, ".go") {
		sources = append(sources, words(source))
	}
	for name, page := range read(t, ".md") {
		for _, code := range strays(page, sources) {
			t.Errorf("%s has a sample that is in no Go file:\n%s", name, code)
		}
	}
	if planted := "```go\n" + strings.Repeat("nowhere ", 3) + "\n```"; len(strays(planted, sources)) != 1 {
		t.Error("a stray sample goes unnoticed")
	}
}

// hasAnchor names headings as GitHub does.
func hasAnchor(page, anchor string) bool {
	return slices.ContainsFunc(heading.FindAllStringSubmatch(page, -1), func(match []string) bool {
		return anchor == strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
	})
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	code := regexp.MustCompile("(?s)```.*?```|`[^`]*`")
	pages := read(t, ".md")
	for name, page := range pages {
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(page, ""), -1) {
			target, anchor := name, match[2]
			if match[1] != "" {
				target = path.Join(path.Dir(name), match[1])
			}
			if _, err := fs.Stat(root, target); err != nil {
				t.Errorf("%s: %v", name, err)
			} else if anchor != "" && !hasAnchor(pages[target], anchor) {
				t.Errorf("%s: %s has no heading for #%s", name, target, anchor)
			}
		}
	}
	if page := "## Eight steps, `fused`\n"; !hasAnchor(page, "eight-steps-fused") || hasAnchor(page, "eight-steps") {
		t.Error("anchors are not told apart")
	}
}
