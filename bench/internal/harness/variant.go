package harness

import (
	"fmt"
	"strconv"
	"strings"
)

// Variants returns a peer for each item of a list with commas: our own side, held to narrower
// vectors or to a number of threads. Its ratio is what the wider vectors or the other threads gain.
func Variants(list string) (peers []Peer, err error) {
	for item := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		switch threads, _ := strconv.Atoi(item); {
		case threads > 0:
			peers = append(peers, Peer{Name: "ours-on-" + item, Env: []string{"GOMAXPROCS=" + item}})
		case item == "avx2" || item == "portable":
			peers = append(peers, Peer{Name: "ours-" + item, Env: []string{"GEARS_VECTORS=" + item}})
		default:
			return nil, fmt.Errorf("%q is not avx2, portable or a number of threads", item)
		}
	}
	return peers, nil
}
