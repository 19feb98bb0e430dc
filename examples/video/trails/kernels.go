package trails

import "github.com/gogears/gogears/gears"

//go:generate go tool gearsc

// around returns a pixel and its eight neighbours. The picture's edge repeats.
func around(picture gears.Grid[byte], x, y int) (p [3][3]int32) {
	for dy := range 3 {
		for dx := range 3 {
			p[dy][dx] = int32(picture.At(min(max(x+dx-1, 0), picture.Width()-1), min(max(y+dy-1, 0), picture.Height()-1)))
		}
	}
	return p
}

func weigh(a, b, c int32) int32 { return a + 2*b + c }

func abs(v int32) int32 { return max(v, -v) }

//gears:kernel
func blur(i gears.Index, frame, blurred gears.Grid[byte]) {
	p := around(frame, i.X, i.Y)
	sum := weigh(weigh(p[0][0], p[0][1], p[0][2]), weigh(p[1][0], p[1][1], p[1][2]), weigh(p[2][0], p[2][1], p[2][2]))
	blurred.Set(i.X, i.Y, byte((sum+8)/16))
}

// outline is Sobel's operator.
//
//gears:kernel
func outline(i gears.Index, blurred, edges gears.Grid[byte]) {
	p := around(blurred, i.X, i.Y)
	across := weigh(p[0][2], p[1][2], p[2][2]) - weigh(p[0][0], p[1][0], p[2][0])
	down := weigh(p[2][0], p[2][1], p[2][2]) - weigh(p[0][0], p[0][1], p[0][2])
	edges.Set(i.X, i.Y, byte(min(abs(across)+abs(down), 255)))
}

// fade draws the edges over what is left of the trails, and leaves the result in both.
//
//gears:kernel
func fade(i gears.Index, trails, edges gears.Grid[byte]) {
	level := max(edges.At(i.X, i.Y), byte(int32(trails.At(i.X, i.Y))*7/8))
	trails.Set(i.X, i.Y, level)
	edges.Set(i.X, i.Y, level)
}
