// The eight steps of cases/cpufused.go: four products, each followed by a sum.
#pragma once

__host__ __device__ constexpr float step_factor(int s) { return s == 0 ? 2 : s == 1 ? 0.5f : s == 2 ? 3 : -1; }
__host__ __device__ constexpr float step_term(int s) { return s == 0 ? 3 : s == 1 ? -7 : s == 2 ? 1 : 100; }

// map4 applies f to the four elements of this thread, with 16-byte accesses.
template <class F> __device__ void map4(float* a, size_t n, F f) {
  size_t i = 4 * (blockIdx.x * size_t(blockDim.x) + threadIdx.x);
  if (i + 4 <= n) {
    float4 v = *reinterpret_cast<float4*>(a + i);
    *reinterpret_cast<float4*>(a + i) = {f(v.x), f(v.y), f(v.z), f(v.w)};
  } else {
    for (; i < n; i++) a[i] = f(a[i]);
  }
}
