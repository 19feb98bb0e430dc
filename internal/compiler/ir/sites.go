package ir

import "slices"

// Sites numbers the places where a kernel can fail, from 1, so that all its
// back ends report a failure alike.
type Sites []Site

// Number returns the number of s, and adds it if it is new.
func (sites *Sites) Number(s *Site) int {
	if i := slices.Index(*sites, *s); i >= 0 {
		return i + 1
	}
	*sites = append(*sites, *s)
	return len(*sites)
}
