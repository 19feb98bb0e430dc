package ptx_test

import (
	"strings"
	"testing"

	"github.com/gogears/gogears/ptx"
)

func TestUnalignedSplitsOnlyGlobalAccesses(t *testing.T) {
	wrap := func(lines ...string) string {
		return ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry k()\n{\n\t" + strings.Join(lines, "\n\t") + "\n}\n"
	}
	m, err := ptx.Parse("k.ptx", wrap(
		"ld.global.nc.v2.f32 {%r0,%r1}, [%d0+-8];",
		"@!%p0 st.global.v4.u8 [%d1], {%r0,%r1,%r2,%r3};",
		"ld.shared.v2.f32 {%r0,%r1}, [%r4];",
	))
	if err == nil {
		m, err = m.Unaligned()
	}
	want := wrap(
		"ld.global.nc.f32 %r0, [%d0+-8];", "ld.global.nc.f32 %r1, [%d0+-4];",
		"@!%p0 st.global.u8 [%d1+0], %r0;", "@!%p0 st.global.u8 [%d1+1], %r1;", "@!%p0 st.global.u8 [%d1+2], %r2;", "@!%p0 st.global.u8 [%d1+3], %r3;",
		"ld.shared.v2.f32 {%r0,%r1}, [%r4];",
	)
	if err != nil || m.Source() != want {
		t.Fatalf("got %v and\n%s", err, m.Source())
	}
}
