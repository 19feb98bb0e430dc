package context

import "slices"

// regions is a set of bytes: sorted, non-empty Regions that do not touch.
type regions []Region

// around returns the run of members that overlap or touch r.
func (s regions) around(r Region) (from, to int) {
	from, _ = slices.BinarySearchFunc(s, r.Lo, func(member Region, lo int) int { return member.Hi - lo })
	to = from
	for to < len(s) && s[to].Lo <= r.Hi {
		to++
	}
	return from, to
}

func (s regions) with(r Region) regions {
	if r.Lo >= r.Hi {
		return s
	}
	from, to := s.around(r)
	if from < to {
		r = Region{min(r.Lo, s[from].Lo), max(r.Hi, s[to-1].Hi)}
	}
	return slices.Replace(s, from, to, r)
}

func (s regions) without(r Region) regions {
	from, to := s.around(r)
	if r.Lo >= r.Hi || from == to {
		return s
	}
	kept := make([]Region, 0, 2)
	if s[from].Lo < r.Lo {
		kept = append(kept, Region{s[from].Lo, r.Lo})
	}
	if s[to-1].Hi > r.Hi {
		kept = append(kept, Region{r.Hi, s[to-1].Hi})
	}
	return slices.Replace(s, from, to, kept...)
}

// firstGap returns the first run of r's bytes that are not in the set.
func (s regions) firstGap(r Region) (gap Region, found bool) {
	from, to := s.around(r)
	for _, member := range s[from:to] {
		if member.Lo > r.Lo {
			r.Hi = member.Lo
			break
		}
		r.Lo = member.Hi
	}
	return r, r.Lo < r.Hi
}

// firstPart returns the first run of r's bytes that are in the set.
func (s regions) firstPart(r Region) (part Region, found bool) {
	from, to := s.around(r)
	for _, member := range s[from:to] {
		if part = (Region{max(member.Lo, r.Lo), min(member.Hi, r.Hi)}); part.Lo < part.Hi {
			return part, true
		}
	}
	return r, false
}
