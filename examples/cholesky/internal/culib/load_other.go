//go:build !linux || !(amd64 || arm64)

package culib

import "errors"

func load() error {
	return errors.New("cuBLAS and cuSOLVER are bound only on Linux, on amd64 and arm64")
}
