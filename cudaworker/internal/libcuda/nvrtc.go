package libcuda

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// ErrNoNVRTC says that the toolkit's run-time compiler was not found.
var ErrNoNVRTC = errors.New("NVRTC is not installed")

// nvrtc is the addresses of the compiler's functions.
type nvrtc struct{ create, compile, logSize, log, ptxSize, ptx, destroy uintptr }

var loadNVRTC = sync.OnceValues(func() (*nvrtc, error) {
	for _, name := range nvrtcNames {
		lookup, err := openToolkit(name)
		if err != nil {
			continue
		}
		n := new(nvrtc)
		for symbol, address := range map[string]*uintptr{
			"nvrtcCreateProgram": &n.create, "nvrtcCompileProgram": &n.compile, "nvrtcDestroyProgram": &n.destroy,
			"nvrtcGetProgramLogSize": &n.logSize, "nvrtcGetProgramLog": &n.log, "nvrtcGetPTXSize": &n.ptxSize, "nvrtcGetPTX": &n.ptx,
		} {
			if *address, err = lookup(symbol); err != nil {
				return nil, fmt.Errorf("%w: %s lacks %s", ErrNoNVRTC, name, symbol)
			}
		}
		return n, nil
	}
	return nil, fmt.Errorf("%w: none of %v is on the library path; install the CUDA toolkit, or compile to PTX with nvcc elsewhere", ErrNoNVRTC, nvrtcNames)
})

// CompileC turns CUDA C into PTX, for the oldest GPU that gogears supports unless an
// option names another.
func CompileC(name, source string, options []string) (string, error) {
	n, err := loadNVRTC()
	if err != nil {
		return "", err
	}
	if strings.ContainsRune(name+source+strings.Join(options, ""), 0) {
		return "", errors.New("it holds a NUL byte; save it as UTF-8")
	}
	if !slices.ContainsFunc(options, func(o string) bool {
		return strings.HasPrefix(o, "-arch") || strings.HasPrefix(o, "--gpu-architecture")
	}) {
		options = append([]string{"-arch=compute_75"}, options...)
	}
	f := newFrame()
	defer f.release()
	program := new(uintptr)
	if err := nvrtcCall(n.create, pin(f, program), cString(f, strings.TrimPrefix(source, "\ufeff")), cString(f, name), 0, 0, 0); err != nil {
		return "", err
	}
	defer invoke(n.destroy, []uintptr{pin(f, program)})
	pointers := make([]uintptr, len(options))
	for i, option := range options {
		pointers[i] = cString(f, option)
	}
	if err := nvrtcCall(n.compile, *program, uintptr(len(pointers)), pin(f, &pointers[0])); err != nil {
		log, _ := nvrtcText(f, *program, n.logSize, n.log) // without one, the code has to do
		return "", fmt.Errorf("%w:\n%s", err, log)
	}
	return nvrtcText(f, *program, n.ptxSize, n.ptx)
}

func nvrtcCall(function uintptr, args ...uintptr) error {
	const invalidOption, compilation = 5, 6
	switch result := int32(invoke(function, args)); result {
	case 0:
		return nil
	case invalidOption, compilation:
		return errors.New("NVRTC refuses it")
	default:
		return fmt.Errorf("NVRTC fails with error %d", result)
	}
}

func nvrtcText(f *frame, program, sizeOf, textOf uintptr) (string, error) {
	if err := nvrtcCall(sizeOf, program, field(&f.out)); err != nil {
		return "", err
	}
	text := make([]byte, f.out+1)
	err := nvrtcCall(textOf, program, pin(f, &text[0]))
	return goString(text), err
}
