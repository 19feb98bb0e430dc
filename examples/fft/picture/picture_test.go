package picture_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"io"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/gogears/gogears/examples/fft/picture"
)

const maxSide = 1 << 14

func read(file string) (*picture.Grey, error) { return picture.Read(strings.NewReader(file), maxSide) }

func wantPicture(t *testing.T, file string, width int, levels ...uint16) {
	t.Helper()
	want := &picture.Grey{Width: width, Height: len(levels) / width, Levels: levels}
	if got, err := read(file); !reflect.DeepEqual(got, want) {
		t.Errorf("%.60q gives %v, %v, want %v", file, got, err, want)
	}
}

func TestPGMSpellings(t *testing.T) {
	for _, file := range []string{
		"P2\n3 2\n255\n10 35 13\n32 0 255\n",
		"P2 3 2 255 10 35 13 32 0 255",
		"\uFEFFP2 3 2 255 10 35 13 32 0 255",
		"P2\r\n# made by hand\r\n3\t2\r\n255\r\n010 035 013 # first row\r\n32 0 255\r\n\r\n# the end",
		"P2#a\r3#b\n#c\n\n2 255#d\n10 35 13 32 0 255#e",
		"P5\n3 2\n255\n\n#\r \x00\xff",
		"P5 3 2 255\r\n#\r \x00\xff\n",
		"P5\r\n3 2\r\n255\r\n\n#\r \x00\xff",
		"P5\n# 9 9\n3 2\n255# white\n\n#\r \x00\xffP5 1 1 1\n\x01",
		"P5\n3 2\n256\n\x00\n\x00#\x00\r\x00 \x00\x00\x00\xff",
	} {
		wantPicture(t, file, 3, 10, 35, 13, 32, 0, 255)
	}
	wantPicture(t, "P5 2 1 65535 \x01\x02\xff\xfe", 2, 0x102, 0xfffe)
}

func encodePNG(img image.Image) string {
	var b strings.Builder
	if err := png.Encode(&b, img); err != nil {
		panic(err)
	}
	return b.String()
}

func encodeJPEG(img image.Image) string {
	var b strings.Builder
	if err := jpeg.Encode(&b, img, &jpeg.Options{Quality: 100}); err != nil {
		panic(err)
	}
	return b.String()
}

// claiming returns a PNG and a JPEG file whose headers give a size that their data lacks.
func claiming(side uint16) (pngFile, jpegFile string) {
	dot := image.NewGray(image.Rect(0, 0, 1, 1))
	p, j := []byte(encodePNG(dot)), []byte(encodeJPEG(dot))
	frame := bytes.Index(j, []byte("\xff\xc0"))
	for _, field := range [][]byte{p[18:], p[22:], j[frame+5:], j[frame+7:]} {
		binary.BigEndian.PutUint16(field, side)
	}
	binary.BigEndian.PutUint32(p[29:], crc32.ChecksumIEEE(p[12:29]))
	return string(p), string(j)
}

func TestBadFilesNameTheCauseAndTakeNoMemory(t *testing.T) {
	hugePNG, hugeJPEG := claiming(60000)
	smallPNG, smallJPEG := claiming(1)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for file, want := range map[string]string{
		"":                                "empty",
		"GIF89a":                          `starts with "GIF8"`,
		"P6 1 1 255 abc":                  "not a PGM (P2 or P5), PNG or JPEG",
		"P25 1 1":                         `not "P25"`,
		"P2\n2":                           "ends where a height should be",
		"P2\n0 2\n255\n":                  "0×2",
		"P2\n-1 2\n255\n":                 `line 2: the width is "-1"`,
		"P5\n99999 99999\n255\n":          "99999×99999, but each side must be from 1 to 16384",
		"P5\n99999999999999999999 1\n1\n": "the width is",
		"P2\n1 1\n0\n0":                   "line 3: the greatest level",
		"P2\n1 1\n65536\n0":               "from 1 to 65535",
		"P2\n2 1\n9\n1\n\n10":             `line 6: the level is "10", not a whole number from 0 to 9`,
		"P2\n2 1\n9\n1 1.5":               `"1.5"`,
		"P2\n16384 16384\n9\n1":           "cut short",
		"P2\n1 1\n9\n1 2":                 "more data than the 1×1 pixels",
		"P2 " + strings.Repeat("1", 99):   "is not a number",
		"P5\n16384 16384\n65535\nab":      "row 1 of 16384: the file is cut short",
		"P5\n2 1\n100\n\x00\x65":          "row 1, column 2: level 101",
		"P5 1 1 255 ab":                   "more data",
		hugePNG:                           "60000×60000",
		hugeJPEG:                          "60000×60000",
		smallPNG[:20]:                     "cut short",
		smallJPEG[:len(smallJPEG)-2]:      "cut short",
	} {
		if _, err := read(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v, want %q", file, err, want)
		}
	}
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 2<<20 {
		t.Errorf("refusing them allocated %d bytes", used)
	}
}

func TestReadErrorsComeThrough(t *testing.T) {
	failure := errors.New("failure")
	for _, start := range []string{"", "P2 1 1 9 ", "P2 1 1 9 1 ", "P5 1 1 9 ", "\x89PNG\r\n"} {
		r := io.MultiReader(strings.NewReader(start), iotest.ErrReader(failure))
		if _, err := picture.Read(r, maxSide); !errors.Is(err, failure) {
			t.Errorf("after %q: got %v", start, err)
		}
	}
}

func TestPNGColours(t *testing.T) {
	box := image.Rect(0, 0, 5, 1)
	colours := color.Palette{
		color.NRGBA{255, 0, 0, 255}, color.NRGBA{0, 255, 0, 255}, color.NRGBA{0, 0, 255, 255},
		color.NRGBA{0, 0, 0, 255}, color.NRGBA{0, 0, 0, 0},
	}
	direct, indexed := image.NewNRGBA(box), image.NewPaletted(box, colours)
	for x, c := range colours {
		direct.Set(x, 0, c)
		indexed.Set(x, 0, c)
	}
	wantPicture(t, encodePNG(direct), 5, 19595, 38469, 7471, 0, 65535)
	wantPicture(t, encodePNG(indexed), 5, 19595, 38469, 7471, 0, 65535)
	wantPicture(t, encodePNG(&image.Gray16{Pix: []byte{1, 2, 1, 3}, Stride: 4, Rect: image.Rect(0, 0, 2, 1)}), 2, 0x102, 0x103)
}

// photograph is a JPEG of 3×2 flat squares, numbered from the top left, with an Exif orientation.
func photograph(order binary.AppendByteOrder, orientation uint16) string {
	img := image.NewGray(image.Rect(0, 0, 24, 16))
	for i := range img.Pix {
		img.Pix[i] = uint8(40 * (1 + i%24/8 + i/24/8*3))
	}
	exif := []byte("Exif\x00\x00MM")
	if order == binary.LittleEndian {
		exif = []byte("Exif\x00\x00II")
	}
	exif = order.AppendUint16(order.AppendUint32(order.AppendUint16(exif, 42), 8), 2)
	for _, entry := range [][2]uint16{{0x103, 6}, {0x112, orientation}} {
		exif = order.AppendUint32(order.AppendUint16(order.AppendUint16(exif, entry[0]), 3), 1)
		exif = append(order.AppendUint16(exif, entry[1]), 0, 0)
	}
	return "\xff\xd8\xff\xfe\x00\x04hi\xff\xe1\x00" + string(rune(len(exif)+2)) + string(exif) + encodeJPEG(img)[2:]
}

func TestJPEGIsTurnedUpright(t *testing.T) {
	for orientation, want := range []string{"123/456/", "123/456/", "321/654/", "654/321/", "456/123/", "14/25/36/", "41/52/63/", "63/52/41/", "36/25/14/", "123/456/"} {
		for _, order := range []binary.AppendByteOrder{binary.BigEndian, binary.LittleEndian} {
			g, err := read(photograph(order, uint16(orientation)))
			if err != nil {
				t.Fatal(err)
			}
			var got strings.Builder
			for y := 0; y < g.Height; y += 8 {
				for x := 0; x < g.Width; x += 8 {
					fmt.Fprint(&got, (g.Levels[y*g.Width+x]/257+20)/40)
				}
				got.WriteString("/")
			}
			if got.String() != want {
				t.Errorf("orientation %d, %v: got %s, want %s", orientation, order, &got, want)
			}
		}
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		img := image.NewGray(image.Rect(0, 0, rapid.IntRange(1, 9).Draw(t, "width"), rapid.IntRange(1, 9).Draw(t, "height")))
		img.Pix = rapid.SliceOfN(rapid.Byte(), len(img.Pix), len(img.Pix)).Draw(t, "pixels")
		encode, err := picture.EncoderFor(rapid.SampledFrom([]string{"a.pgm", "a.PNG", "-"}).Draw(t, "path"))
		var file strings.Builder
		if err != nil || encode(&file, img) != nil {
			t.Fatal("cannot write", err)
		}
		g, err := read(file.String())
		if err != nil || g.Width != img.Stride || !slices.EqualFunc(g.Levels, img.Pix, func(a uint16, b uint8) bool { return uint8(a) == b }) {
			t.Fatalf("got %v, %v", g, err)
		}
	})
}

// FuzzRead checks that whatever is accepted is a sound picture, and reads the same as plain text.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{"P2 # c\n2 1 9 3 4", "P5\r\n2 1\r\n255\r\nab", "P5 1 2 999\n\x01\x02\x03\x04", photograph(binary.BigEndian, 6)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		g, err := picture.Read(strings.NewReader(file), 64)
		if err != nil {
			return
		}
		if min(g.Width, g.Height) < 1 || max(g.Width, g.Height) > 64 {
			t.Fatalf("accepted %d×%d", g.Width, g.Height)
		}
		text := fmt.Sprintf("P2 %d %d 65535 %s", g.Width, g.Height, strings.Trim(fmt.Sprint(g.Levels), "[]"))
		wantPicture(t, text, g.Width, g.Levels...)
	})
}
