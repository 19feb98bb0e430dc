// Package deviceflag is the -device flag that the examples of every module have.
package deviceflag

import (
	"errors"
	"flag"

	"github.com/gogears/gogears/gears"
)

// Add defines the flag, which sets device.
func Add(flags *flag.FlagSet, device *gears.Device) {
	flags.Func("device", "`auto|cpu|gpu`: where to run; auto takes a GPU if there is one (default auto)", func(name string) error {
		chosen, ok := map[string]gears.Device{"auto": gears.Anywhere, "cpu": gears.CPU, "gpu": gears.GPU}[name]
		if !ok {
			return errors.New("want auto, cpu or gpu")
		}
		*device = chosen
		return nil
	})
}
