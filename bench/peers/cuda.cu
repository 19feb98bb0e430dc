// CUDA C for the element-wise and stencil cases, with 16-byte accesses throughout.
#include "device.cuh"
#include "steps.cuh"

constexpr int block = 256;

__device__ size_t thread_index() { return blockIdx.x * size_t(blockDim.x) + threadIdx.x; }

__global__ void twice(int* a, size_t n) {
  size_t i = 4 * thread_index();
  if (i + 4 <= n) {
    int4 v = *reinterpret_cast<int4*>(a + i);
    *reinterpret_cast<int4*>(a + i) = {2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w};
  } else {
    for (; i < n; i++) a[i] *= 2;
  }
}

struct Twice {
  explicit Twice(size_t n) : n(n) {}

  int* operator()(int* a) const {
    twice<<<blocks(n, 4 * block), block>>>(a, n);
    return a;
  }

  size_t n;
};

// Overlapped is the limit of the bus: slabs of page-locked memory go up, are doubled and come
// down on several streams, so that both directions are busy at once.
struct Overlapped : RoundTrip<Twice> {
  Overlapped(const Job& job, size_t slabs) : RoundTrip(job, Memory::pinned), slab(blocks(job.size, 1024 * slabs) * size_t(1024)) {
    for (cudaStream_t& stream : streams) check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    slab = std::max(slab, size_t(1) << 16);
  }

  ~Overlapped() override {
    for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
  }

  void start() override {
    int* values = reinterpret_cast<int*>(host);
    for (size_t at = 0; at < keys.size(); at += slab) {
      cudaStream_t stream = streams[at / slab % std::size(streams)];
      size_t n = std::min(slab, keys.size() - at);
      check(cudaMemcpyAsync(keys + at, values + at, n * sizeof(int), cudaMemcpyHostToDevice, stream));
      twice<<<blocks(n, 4 * block), block, 0, stream>>>(keys + at, n);
      check(cudaMemcpyAsync(values + at, keys + at, n * sizeof(int), cudaMemcpyDeviceToHost, stream));
    }
  }

  void wait() override {
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
  }

  size_t slab;
  cudaStream_t streams[4];
};

__device__ float4 load4(const float* p) { return *reinterpret_cast<const float4*>(p); }
__device__ void store4(float* p, float4 v) { *reinterpret_cast<float4*>(p) = v; }

__global__ void saxpy(float a, const float* __restrict__ x, float* __restrict__ y, size_t n) {
  size_t i = 4 * thread_index();
  if (i + 4 <= n) {
    float4 u = load4(x + i), v = load4(y + i);
    store4(y + i, {a * u.x + v.x, a * u.y + v.y, a * u.z + v.z, a * u.w + v.w});
  } else {
    for (; i < n; i++) y[i] += a * x[i];
  }
}

struct Saxpy : GpuTrial {
  explicit Saxpy(const Job& job)
      : x(job.input<float>().first(job.size)), original(job.input<float>().last(job.size)), y(job.size) {}

  void reset() override { y.copy_from(original); }
  void start() override { saxpy<<<blocks(y.size(), 4 * block), block>>>(3, x, y, y.size()); }
  Bytes result() override { return y.download(); }

  DeviceArray<float> x, original, y;
};

// The eight steps of cases/cpufused.go, fused by hand.
__device__ float eight_steps(float x) {
#pragma unroll
  for (int s = 0; s < 4; s++) x = x * step_factor(s) + step_term(s);
  return x;
}

__global__ void fused(float* a, size_t n) {
  map4(a, n, [](float x) { return eight_steps(x); });
}

struct Fused : GpuTrial {
  explicit Fused(const Job& job) : original(job.input<float>()), a(job.size) {}

  void reset() override { a.copy_from(original); }
  void start() override { fused<<<blocks(a.size(), 4 * block), block>>>(a, a.size()); }
  Bytes result() override { return a.download(); }

  DeviceArray<float> original, a;
};

__device__ float mean(float left, float right, float up, float down) { return 0.25f * (left + right + up + down); }

// A thread covers four columns of Rows rows, and keeps the rows it has loaded in registers.
template <int Rows> __global__ void stencil4(const float* __restrict__ in, float* __restrict__ out, int side) {
  int x = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
  int top = Rows * (blockIdx.y * blockDim.y + threadIdx.y);
  if (x >= side || top >= side) return;
  auto row = [&](int y) { return in + size_t(min(max(y, 0), side - 1)) * side; };
  float4 v[Rows + 2];
#pragma unroll
  for (int r = 0; r < Rows + 2; r++) v[r] = load4(row(top + r - 1) + x);
#pragma unroll
  for (int r = 0; r < Rows; r++) {
    float4 up = v[r], at = v[r + 1], down = v[r + 2];
    float left = row(top + r)[max(x - 1, 0)], right = row(top + r)[min(x + 4, side - 1)];
    store4(out + size_t(top + r) * side + x, {mean(left, at.y, up.x, down.x), mean(at.x, at.z, up.y, down.y),
                                              mean(at.y, at.w, up.z, down.z), mean(at.z, right, up.w, down.w)});
  }
}

// For sides whose rows do not start on 16 bytes: a thread covers one column of Rows rows.
template <int Rows> __global__ void stencil1(const float* __restrict__ in, float* __restrict__ out, int side) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int top = Rows * (blockIdx.y * blockDim.y + threadIdx.y);
  if (x >= side) return;
  auto row = [&](int y) { return in + size_t(min(max(y, 0), side - 1)) * side; };
#pragma unroll
  for (int r = 0; r < Rows; r++) {
    int y = top + r;
    float value = mean(row(y)[max(x - 1, 0)], row(y)[min(x + 1, side - 1)], row(y - 1)[x], row(y + 1)[x]);
    if (y < side) out[size_t(y) * side + x] = value;
  }
}

template <int Rows> struct Stencil : GpuTrial {
  static_assert(4 % Rows == 0, "stencil4 takes whole groups of rows");

  explicit Stencil(const Job& job) : side(job.size), in(job.input<float>()), out(in.size()) {}

  void start() override {
    dim3 shape(64, 4);
    unsigned rows = blocks(side, Rows * shape.y);
    if (side % 4 == 0) {
      stencil4<Rows><<<dim3(blocks(side, 4 * shape.x), rows), shape>>>(in, out, side);
    } else {
      stencil1<Rows><<<dim3(blocks(side, shape.x), rows), shape>>>(in, out, side);
    }
  }

  Bytes result() override { return out.download(); }

  int side;
  DeviceArray<float> in, out;
};

struct Prices {
  float call, put;
};

// The formula of examples/blackscholes/option. Fast takes the hardware's approximations,
// which a Go kernel does not, since it gives the same bits on every device.
template <bool Fast> __device__ Prices price(float spot, float strike, float years) {
  constexpr float rate = 0.02f, volatility = 0.3f;
  float deviation, owed, d1;
  if (Fast) {
    deviation = volatility * years * rsqrtf(years), owed = strike * __expf(-rate * years);
    d1 = __fdividef(__logf(__fdividef(spot, owed)), deviation) + 0.5f * deviation;
  } else {
    deviation = volatility * sqrtf(years), owed = strike * expf(-rate * years);
    d1 = logf(spot / owed) / deviation + 0.5f * deviation;
  }
  auto normal = [](float d) {
    float tail = 0.5f * erfcf(fabsf(d) * float(M_SQRT1_2));
    return d < 0 ? float2{tail, 1 - tail} : float2{1 - tail, tail};
  };
  float2 n1 = normal(d1), n2 = normal(d1 - deviation);
  return {spot * n1.x - owed * n2.x, owed * n2.y - spot * n1.y};
}

// The arrays lie pitch apart, a multiple of four, so the last thread may run into padding.
template <bool Fast> __global__ void black_scholes(const float* __restrict__ in, float* __restrict__ out, size_t pitch) {
  size_t i = 4 * thread_index();
  if (i >= pitch) return;
  float4 s = load4(in + i), k = load4(in + pitch + i), t = load4(in + 2 * pitch + i);
  Prices x = price<Fast>(s.x, k.x, t.x), y = price<Fast>(s.y, k.y, t.y);
  Prices z = price<Fast>(s.z, k.z, t.z), w = price<Fast>(s.w, k.w, t.w);
  store4(out + i, {x.call, y.call, z.call, w.call});
  store4(out + pitch + i, {x.put, y.put, z.put, w.put});
}

// The input is all the spots, strikes, then years; the result all the calls, then puts.
template <bool Fast> struct BlackScholes : GpuTrial {
  explicit BlackScholes(const Job& job) : n(job.size), pitch((n + 127) / 128 * 128), in(3 * pitch), out(2 * pitch) {
    for (int i = 0; i < 3; i++) copy(in + i * pitch, &job.input<float>()[i * n]);
  }

  void copy(float* to, const float* from) { check(cudaMemcpy(to, from, n * sizeof(float), cudaMemcpyDefault)); }

  void start() override { black_scholes<Fast><<<blocks(pitch, 4 * block), block>>>(in, out, pitch); }

  Bytes result() override {
    prices.resize(2 * n);
    for (int i = 0; i < 2; i++) copy(&prices[i * n], out + i * pitch);
    return bytes_of(prices.data(), prices.size());
  }

  size_t n, pitch;
  DeviceArray<float> in, out;
  std::vector<float> prices;
};

int main() {
  return serve({
      {"twice-resident/cuda", entry<Resident<Twice>>()},
      {"twice-host/cuda-pageable", entry<RoundTrip<Twice>>(Memory::pageable)},
      {"twice-host/cuda-pinned", entry<RoundTrip<Twice>>(Memory::pinned)},
      {"twice-host/cuda-pinned-overlapped/8-slabs", entry<Overlapped>(size_t(8))},
      {"twice-host/cuda-pinned-overlapped/32-slabs", entry<Overlapped>(size_t(32))},
      {"twice-host/cuda-pinned-overlapped/128-slabs", entry<Overlapped>(size_t(128))},
      {"outofcore/cuda-pinned-overlapped/8-slabs", entry<Overlapped>(size_t(8))},
      {"outofcore/cuda-pinned-overlapped/32-slabs", entry<Overlapped>(size_t(32))},
      {"outofcore/cuda-pinned-overlapped/128-slabs", entry<Overlapped>(size_t(128))},
      {"gpu-fused/cuda", entry<Fused>()},
      {"saxpy/cuda", entry<Saxpy>()},
      {"blackscholes/cuda", entry<BlackScholes<false>>()},
      {"blackscholes/cuda-fast-math", entry<BlackScholes<true>>()},
      {"stencil2d/cuda/1-row", entry<Stencil<1>>()},
      {"stencil2d/cuda/4-rows", entry<Stencil<4>>()},
  });
}
