package ptxvm

import (
	"encoding/binary"
	"errors"
	"testing"
)

func examine(body string, blocks, threads int, seed uint64) (memory []byte, err error) {
	p, err := decode(body)
	if err != nil {
		return nil, err
	}
	memory = make([]byte, 256)
	_, err = p.Examine(Launch{
		Grid: [3]int{blocks, 1, 1}, Block: [3]int{threads, 1, 1}, Shared: 16, Params: binary.LittleEndian.AppendUint64(nil, Address(0)), Seed: seed,
	}, []Buffer{{Bytes: memory}}, 100_000)
	return memory, err
}

func TestConflictsAreFoundInAnyOrder(t *testing.T) {
	const first, read = "setp.eq.u32 %p0, %tid.x, 0;", "ld.global.u32 %r0, [%d0];"
	for _, test := range []struct {
		body            string
		blocks, threads int
		conflict        bool
	}{
		{first + read + "@%p0 st.global.u32 [%d0], 1;", 1, 2, true},
		{first + read + "bar.sync 0; @%p0 st.global.u32 [%d0], 1; bar.sync 0;" + read, 1, 64, false},
		{first + read + "bar.sync 0; @%p0 st.global.u32 [%d0], 1;", 2, 2, true},
		{first + read + "bar.warp.sync -1; @%p0 st.global.u32 [%d0], 1;", 1, 32, false},
		{first + "@%p0 st.global.u32 [%d0], 1; bar.warp.sync -1;" + read, 1, 33, true},
		{first + "@%p0 st.shared.u32 [0], 1; bar.sync 0; ld.shared.u32 %r0, [0];", 3, 2, false},
		{"red.global.add.u32 [%d0], 1; ld.volatile.global.u32 %r0, [%d0];", 2, 2, false},
		{"atom.global.add.u32 %r0, [%d0], 1;" + read, 1, 2, true},
		{"mad.wide.u32 %d1, %tid.x, 1, %d0; st.global.u8 [%d1], 1;", 1, 4, false},
		{"mad.wide.u32 %d1, %tid.x, 1, %d0; st.global.u8 [%d1], 1;" + read, 1, 4, true},
	} {
		for seed := range uint64(10) {
			_, err := examine(test.body, test.blocks, test.threads, seed)
			if _, found := errors.AsType[*ConflictError](err); found != test.conflict || !found && err != nil {
				t.Errorf("%s with seed %d gave %v", test.body, seed, err)
			}
		}
	}
}

func TestAnEndlessKernelIsStopped(t *testing.T) {
	if _, err := examine("L: bra L;", 1, 1, 0); !errors.Is(err, ErrTooLong) {
		t.Error(err)
	}
}

// Each leaves in %r0 of thread 5 what the PTX manual says.
func TestFormsThatOnlyOtherCompilersWrite(t *testing.T) {
	for body, want := range map[string]uint32{
		"shfl.sync.up.b32 %r0, %tid.x, 2, 0, -1;":                                     3,
		"shfl.sync.down.b32 %r0|%p0, %tid.x, 3, 0x181f, -1;":                          5, // past its segment of 8
		"shfl.sync.bfly.b32 %r0, %laneid, 6, 31, -1;":                                 3,
		"shfl.sync.idx.b32 %r0, %tid.x, 2, 0x1c1f, -1;":                               6,
		"bfe.s32 %r0, 0xf0, 4, 4;":                                                    0xffffffff,
		"bfe.u32 %r0, 0xf0, 5, 40;":                                                   7,
		"shf.l.wrap.b32 %r0, 0x80000000, 1, 33;":                                      3,
		"shf.r.wrap.b32 %r0, 2, 1, 1;":                                                0x80000001,
		"mul.hi.s32 %r0, -2, 3;":                                                      0xffffffff,
		"mul.hi.s64 %d1, -2, -3; cvt.u32.u64 %r0, %d1;":                               0,
		"mov.b64 %d1, {1, 2}; mov.b64 {%r1, %r0}, %d1;":                               2,
		"setp.geu.f32 %p0, 0f7FC00000, 0; selp.u32 %r0, 1, 0, %p0;":                   1,
		"cvt.rni.s32.f32 %r0, 0f3FC00000;":                                            2,
		"cvt.sat.f32.f32 %r0, 0f40000000;":                                            0x3f800000,
		"add.rp.f32 %r0, 0f3F800000, 0f00000001;":                                     0x3f800001,
		"fma.rm.f32 %r0, 0f3F800000, 0f3F800000, 0f80000001;":                         0x3f7fffff,
		"{ .shared .align 4 .b8 s[4]; } { .shared .align 4 .u32 t; mov.u32 %r0, t; }": 16,
	} {
		memory, err := examine(body+"mad.wide.u32 %d1, %tid.x, 4, %d0; st.global.u32 [%d1], %r0;", 1, 32, 0)
		if err != nil || binary.LittleEndian.Uint32(memory[20:]) != want {
			t.Errorf("%s gave %x, %v; want %#x", body, memory[min(20, len(memory)):min(24, len(memory))], err, want)
		}
	}
}
