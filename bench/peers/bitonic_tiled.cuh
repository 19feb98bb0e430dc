// The tiled bitonic sort of examples/bitonicsort/bitonic in CUDA C, for int32 keys: the same
// network, passes and tile shape, with 32-bit indices. That package explains the design.
#pragma once

#include <algorithm>
#include <climits>
#include <cstddef>
#include <vector>

namespace bitonic {

constexpr int kTileBits = 13, kKeyBits = 5;
constexpr int kTile = 1 << kTileBits, kKeys = 1 << kKeyBits, kThreads = kTile / kKeys;
constexpr int kPaddedTile = kTile + kTile / 32;

// A thread's keys differ in five adjacent bits of the tile index, which start at one of these.
constexpr int kBottom = 0, kMiddle = 4, kTop = kTileBits - kKeyBits;

// Passes that stay within this many index bits run chunk by chunk, while the chunk is in L2.
constexpr int kChunkBits = 23;

using Keys = int[kKeys];

#define BITONIC_INLINE static __device__ __forceinline__
#define BITONIC_EACH(i) _Pragma("unroll") for (int i = 0; i < kKeys; i++)

// Orders each key whose index has bit clear with the key whose index differs by mask.
BITONIC_INLINE void exchange(Keys& r, int bit, int mask) {
  BITONIC_EACH(i) if (!(i >> bit & 1)) {
    int a = r[i], b = r[i ^ mask];
    r[i] = min(a, b);
    r[i ^ mask] = max(a, b);
  }
}

// Runs the steps for the tile bits in [from, to) that the window holds.
BITONIC_INLINE void steps(Keys& r, int window, int from, int to) {
#pragma unroll
  for (int bit = kKeyBits - 1; bit >= 0; bit--)
    if (from <= window + bit && window + bit < to) exchange(r, bit, 1 << bit);
}

BITONIC_INLINE unsigned first_key(unsigned thread, int window) {
  return (thread & ((1 << window) - 1)) | thread >> window << (window + kKeyBits);
}

BITONIC_INLINE unsigned pad(unsigned i) { return i + (i >> 5); }

BITONIC_INLINE void get(Keys& r, const int* tile, int window) {
  tile += pad(first_key(threadIdx.x, window));
  BITONIC_EACH(i) r[i] = tile[pad(i << window)];
}

BITONIC_INLINE void put(const Keys& r, int* tile, int window) {
  tile += pad(first_key(threadIdx.x, window));
  BITONIC_EACH(i) tile[pad(i << window)] = r[i];
  __syncthreads();
}

BITONIC_INLINE void invert(Keys& r, unsigned when) {
  BITONIC_EACH(i) r[i] ^= -int(when & 1);
}

// Where a tile's keys lie in the array.
struct Place {
  int* keys;
  unsigned n, base, mirror;
  int low, gap;

  __device__ unsigned spread(unsigned i) const {
    return (i & ((1 << low) - 1)) | i >> low << (low + gap);
  }

  template <class Visit>
  __device__ __forceinline__ void each(int window, Visit visit) const {
    unsigned first = first_key(threadIdx.x, window), start = base + spread(first), strides[kKeyBits];
#pragma unroll
    for (int bit = 0; bit < kKeyBits; bit++) strides[bit] = spread(1 << (window + bit));
    if (window == kTop)
      strides[kKeyBits - 1] += (base ^ mirror) - base;
    else if (first >= kTile / 2)
      start ^= mirror;
    // Otherwise the compiler keeps the load's 32 indices for the store, and spills them.
    asm volatile("" : "+r"(start));
    BITONIC_EACH(i) {
      unsigned at = start;
#pragma unroll
      for (int bit = kKeyBits - 1; bit >= 0; bit--)
        if (i >> bit & 1) at += strides[bit];
      visit(i, at);
    }
  }

  // Written in C, these guards become branches and the sort is slower.
  __device__ __forceinline__ void load(Keys& r, int window) const {
    each(window, [&](int i, unsigned at) {
      r[i] = INT_MAX;
      asm volatile("{.reg .pred p; setp.lt.u32 p, %1, %2; @p ld.global.s32 %0, [%3];}"
                   : "+r"(r[i]) : "r"(at), "r"(n), "l"(keys + at));
    });
  }

  __device__ __forceinline__ void store(const Keys& r, int window) const {
    each(window, [&](int i, unsigned at) {
      asm volatile("{.reg .pred p; setp.lt.u32 p, %1, %2; @p st.global.s32 [%3], %0;}"
                   : : "r"(r[i]), "r"(at), "r"(n), "l"(keys + at));
    });
  }
};

BITONIC_INLINE Place locate(int* keys, unsigned n, unsigned id, int low, int shift, bool mirrored) {
  int gap = shift - low;
  unsigned between = (1u << gap) - 1;
  unsigned base = (id & between) << low | id >> gap << (gap + kTileBits);
  return {keys, n, base, mirrored ? between << low : 0, low, gap};
}

#define BITONIC_KERNEL static __global__ void __launch_bounds__(kThreads, 4)

// Sorts each tile.
BITONIC_KERNEL bitonic_sort_tiles(int* keys, unsigned n, int first, int stride) {
  __shared__ int tile[kPaddedTile];
  Place place = locate(keys, n, first + stride * int(blockIdx.x), kTileBits, kTileBits, false);
  unsigned t = threadIdx.x;
  Keys r;
  place.load(r, kTop);
  invert(r, t);
#pragma unroll
  for (int bit = 0; bit < kKeyBits; bit++) {
    exchange(r, bit, (2 << bit) - 1);
    steps(r, kBottom, 0, bit);
  }
  invert(r, t ^ t >> 1);
  put(r, tile, kBottom);
#pragma unroll 1
  for (int stage = kKeyBits + 1; stage <= kTileBits; stage++) {
    int left = stage;
    if (stage > kMiddle + kKeyBits) {
      get(r, tile, kTop);
      steps(r, kTop, kTop, stage);
      put(r, tile, kTop);
      left = kTop;
    }
    get(r, tile, kMiddle);
    steps(r, kMiddle, kKeyBits, left);
    put(r, tile, kMiddle);
    get(r, tile, kBottom);
    steps(r, kBottom, 0, kKeyBits);
    unsigned run = t >> (stage - kKeyBits);
    invert(r, run ^ run >> 1);
    put(r, tile, kBottom);
  }
  get(r, tile, kTop);
  place.store(r, kTop);
}

// Runs nine steps from the middle of a stage.
BITONIC_KERNEL bitonic_descend(int* keys, unsigned n, int first, int stride, int shift) {
  __shared__ int tile[kPaddedTile];
  Place place = locate(keys, n, first + stride * int(blockIdx.x), kMiddle, shift, false);
  Keys r;
  place.load(r, kTop);
  steps(r, kTop, kTop, kTileBits);
  put(r, tile, kTop);
  get(r, tile, kMiddle);
  steps(r, kMiddle, kMiddle, kTop);
  place.store(r, kMiddle);
}

// Ends a stage with its last low steps, and starts the next with the tile's other bits.
BITONIC_KERNEL bitonic_turn(int* keys, unsigned n, int first, int stride, int low, int shift) {
  __shared__ int tile[kPaddedTile];
  Place place = locate(keys, n, first + stride * int(blockIdx.x), low, shift, true);
  Keys r;
  if (low > kTop) {
    place.load(r, kTop);
    steps(r, kTop, kTop, low);
    put(r, tile, kTop);
    get(r, tile, kMiddle);
  } else {
    place.load(r, kMiddle);
  }
  steps(r, kMiddle, kKeyBits, min(low, kTop));
  put(r, tile, kMiddle);
  get(r, tile, kBottom);
  steps(r, kBottom, 0, kKeyBits);
  put(r, tile, kBottom);
  if (low < kTileBits) {
    int *lower = tile + pad(threadIdx.x), *upper = tile + pad(kThreads - 1 - threadIdx.x);
    BITONIC_EACH(i) r[i] = (i < kKeys / 2 ? lower : upper)[pad(i << kTop)];
    exchange(r, kKeyBits - 1, kKeys - 1);
    steps(r, kTop, low, kTileBits - 1);
    BITONIC_EACH(i) (i < kKeys / 2 ? lower : upper)[pad(i << kTop)] = r[i];
    __syncthreads();
  }
  get(r, tile, kMiddle);
  steps(r, kMiddle, low, kTop);
  place.store(r, kMiddle);
}

struct Pass {
  enum { kSortTiles, kDescend, kTurn } kind;
  int low, shift;

  int span() const { return shift + kTileBits - low; }

  // How many tiles hold any of the first n keys.
  int tiles(size_t n) const {
    size_t group = size_t(1) << (shift - low), rest = n & ((size_t(1) << span()) - 1);
    return int((n >> span()) * group + std::min(group, (rest + (1 << low) - 1) >> low));
  }
};

inline std::vector<Pass> plan(size_t n) {
  std::vector<Pass> passes{{Pass::kSortTiles, kTileBits, kTileBits}};
  for (int stage = kTileBits, left = 0; size_t(1) << stage < n || left > 0;) {
    if (left > kTileBits) {
      left -= kTileBits - kMiddle;
      passes.push_back({Pass::kDescend, kMiddle, left});
    } else if (left == kTileBits || size_t(1) << stage >= n) {
      left = 0;
      passes.push_back({Pass::kTurn, kTileBits, kTileBits});
    } else {
      int low = std::max(left, kMiddle);
      left = ++stage - (kTileBits - low);
      passes.push_back({Pass::kTurn, low, left});
    }
  }
  return passes;
}

inline void launch(Pass p, int* keys, size_t n, size_t from, size_t to, bool backward, cudaStream_t s) {
  int tiles = p.tiles(to - from), first = int(from >> kTileBits), stride = 1;
  if (backward) first += tiles - 1, stride = -1;
  if (p.kind == Pass::kSortTiles)
    bitonic_sort_tiles<<<tiles, kThreads, 0, s>>>(keys, n, first, stride);
  else if (p.kind == Pass::kDescend)
    bitonic_descend<<<tiles, kThreads, 0, s>>>(keys, n, first, stride, p.shift);
  else
    bitonic_turn<<<tiles, kThreads, 0, s>>>(keys, n, first, stride, p.low, p.shift);
}

}  // namespace bitonic

// Sorts n <= 2^31 keys in device memory, in place. It only launches: the caller waits and checks
// for errors.
inline void bitonic_tiled(int* keys, size_t n, cudaStream_t stream) {
  using namespace bitonic;
  std::vector<Pass> passes = plan(n);
  bool backward = false;
  for (size_t i = 0, end; i < passes.size(); i = end) {
    size_t chunk = size_t(1) << kChunkBits;
    for (end = i; end < passes.size() && passes[end].span() <= kChunkBits;) end++;
    if (end < i + 2) end = i + 1, chunk = n;
    for (size_t from = 0; from < n; from += chunk)
      for (size_t j = i; j < end; j++, backward = !backward)
        launch(passes[j], keys, n, from, std::min(n, from + chunk), backward, stream);
  }
}
