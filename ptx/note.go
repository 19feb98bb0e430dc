package ptx

import "fmt"

// A SourceNote is a comment in generated PTX, with the place in Go of the accesses that
// follow it. If Decl is set, Line counts from the start of that declaration.
type SourceNote struct {
	File, Decl string
	Line       int
}

// NotePrefix starts the comment.
const NotePrefix = "// at "

// String is one line of ASCII, whatever the names hold.
func (n SourceNote) String() string {
	return fmt.Sprintf("%s%+q %+q %d", NotePrefix, n.File, n.Decl, n.Line)
}

// ParseNote undoes [SourceNote.String].
func ParseNote(text string) (n SourceNote, ok bool) {
	_, err := fmt.Sscanf(text, NotePrefix+"%q %q %d", &n.File, &n.Decl, &n.Line)
	return n, err == nil
}
