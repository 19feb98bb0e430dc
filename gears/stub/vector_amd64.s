//go:build !purego

#include "funcdata.h"
#include "textflag.h"

// A pause takes the *Call in AX, and returns in AX whether to stop. It keeps the
// registers that gearsc allocates, in the 2,304 bytes below R13.
//
// R13 points into the caller's frame, and is the only register that may. The
// stack can move during the pause, but its alignment to 64 bytes stays.

#define SCALARS(F) \
	F(BX, -8); F(CX, -16); F(SI, -24); F(DI, -32); F(R8, -40); \
	F(R9, -48); F(R10, -56); F(R11, -64); F(R12, -72); F(R15, -80)

#define MASKS(F) \
	F(K1, -136); F(K2, -144); F(K3, -152); F(K4, -160); \
	F(K5, -168); F(K6, -176); F(K7, -184)

#define YMM(F) \
	F(Y0, -320); F(Y1, -384); F(Y2, -448); F(Y3, -512); \
	F(Y4, -576); F(Y5, -640); F(Y6, -704); F(Y7, -768); \
	F(Y8, -832); F(Y9, -896); F(Y10, -960); F(Y11, -1024); \
	F(Y12, -1088); F(Y13, -1152); F(Y14, -1216); F(Y15, -1280)

#define ZMM(F) \
	F(Z0, -320); F(Z1, -384); F(Z2, -448); F(Z3, -512); \
	F(Z4, -576); F(Z5, -640); F(Z6, -704); F(Z7, -768); \
	F(Z8, -832); F(Z9, -896); F(Z10, -960); F(Z11, -1024); \
	F(Z12, -1088); F(Z13, -1152); F(Z14, -1216); F(Z15, -1280); \
	F(Z16, -1344); F(Z17, -1408); F(Z18, -1472); F(Z19, -1536); \
	F(Z20, -1600); F(Z21, -1664); F(Z22, -1728); F(Z23, -1792); \
	F(Z24, -1856); F(Z25, -1920); F(Z26, -1984); F(Z27, -2048); \
	F(Z28, -2112); F(Z29, -2176); F(Z30, -2240); F(Z31, -2304)

#define SAVE_SCALAR(r, at) MOVQ r, at(R13)
#define LOAD_SCALAR(r, at) MOVQ at(R13), r
#define SAVE_MASK(r, at) KMOVW r, at(R13)
#define LOAD_MASK(r, at) KMOVW at(R13), r
#define SAVE_VECTOR(r, at) VMOVUPS r, at(R13)
#define LOAD_VECTOR(r, at) VMOVUPS at(R13), r

#define PAUSE \
	SCALARS(SAVE_SCALAR); \
	VZEROUPPER; \
	SUBQ SP, R13; \
	MOVQ R13, 16(SP); \
	MOVQ AX, 0(SP); \
	CALL ·pause(SB); \
	MOVBLZX 8(SP), AX; \
	MOVQ 16(SP), R13; \
	ADDQ SP, R13; \
	SCALARS(LOAD_SCALAR)

TEXT ·pauseAVX2(SB), NOSPLIT, $24-0
	NO_LOCAL_POINTERS
	YMM(SAVE_VECTOR)
	PAUSE
	YMM(LOAD_VECTOR)
	RET

TEXT ·pauseAVX512(SB), NOSPLIT, $24-0
	NO_LOCAL_POINTERS
	ZMM(SAVE_VECTOR)
	MASKS(SAVE_MASK)
	PAUSE
	MASKS(LOAD_MASK)
	ZMM(LOAD_VECTOR)
	RET
