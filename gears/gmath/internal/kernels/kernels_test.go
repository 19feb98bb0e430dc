package kernels

import (
	"testing"

	"github.com/gogears/gogears/internal/compiler/difftest"
)

func TestEveryKernelIsVectorised(t *testing.T) { difftest.Vectorised(t) }
