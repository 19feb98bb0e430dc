// Plain loops for gcc to vectorise, with OpenMP and glibc's vector math. Which width is
// faster depends on the processor, so each loop is compiled for both.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "serve.h"

#define INLINE [[gnu::always_inline]] inline

// A Loop does the part [lo, hi) of its work in run.
template <class Loop> [[gnu::target("prefer-vector-width=256")]] void narrow(Loop& loop, size_t lo, size_t hi) {
  loop.run(lo, hi);
}

template <class Loop> [[gnu::target("prefer-vector-width=512")]] void wide(Loop& loop, size_t lo, size_t hi) {
  loop.run(lo, hi);
}

template <class Loop> struct Parallel : Loop {
  using Part = void (*)(Loop&, size_t, size_t);

  Parallel(const Job& job, Part part, int parts) : Loop(job), n(job.size), part(part), parts(parts) {}

  void start() override {
    if (parts == 1) return part(*this, 0, n);
#pragma omp parallel for schedule(static)
    for (int i = 0; i < parts; i++) part(*this, n * i / parts, n * (i + 1) / parts);
  }

  size_t n;
  Part part;
  int parts;
};

struct Twice : Trial {
  explicit Twice(const Job& job) : input(job.input<uint32_t>()) {}

  INLINE void run(size_t lo, size_t hi) {
    uint32_t* a = values.data();
    for (size_t i = lo; i < hi; i++) a[i] *= 2;
  }

  void reset() override { values.assign(input.begin(), input.end()); }
  Bytes result() override { return bytes_of(values.data(), values.size()); }

  std::span<const uint32_t> input;
  std::vector<uint32_t> values;
};

// The formula of examples/blackscholes/option. The input is all the spots, strikes, then
// years; the result all the calls, then puts.
struct BlackScholes : Trial {
  explicit BlackScholes(const Job& job) : n(job.size), in(job.input<float>()), out(2 * n) {}

  INLINE void run(size_t lo, size_t hi) {
    constexpr float rate = 0.02f, volatility = 0.3f;
    const float *spot = &in[0], *strike = &in[n], *years = &in[2 * n];
    float *call = &out[0], *put = &out[n];
#pragma omp simd
    for (size_t i = lo; i < hi; i++) {
      float deviation = volatility * sqrtf(years[i]), owed = strike[i] * expf(-rate * years[i]);
      float d1 = logf(spot[i] / owed) / deviation + 0.5f * deviation, d2 = d1 - deviation;
      float tail1 = 0.5f * erfcf(fabsf(d1) * float(M_SQRT1_2)), tail2 = 0.5f * erfcf(fabsf(d2) * float(M_SQRT1_2));
      call[i] = spot[i] * (d1 < 0 ? tail1 : 1 - tail1) - owed * (d2 < 0 ? tail2 : 1 - tail2);
      put[i] = owed * (d2 < 0 ? 1 - tail2 : tail2) - spot[i] * (d1 < 0 ? 1 - tail1 : tail1);
    }
  }

  Bytes result() override { return bytes_of(out.data(), out.size()); }

  size_t n;
  std::span<const float> in;
  std::vector<float> out;
};

struct Stencil : Trial {
  explicit Stencil(const Job& job) : side(job.size), in(job.input<float>()), out(in.size()) {}

  INLINE void run(size_t lo, size_t hi) {
    size_t last = side - 1;
    for (size_t y = lo; y < hi; y++) {
      const float *row = &in[y * side], *up = y ? row - side : row, *down = y < last ? row + side : row;
      float* to = &out[y * side];
      to[0] = 0.25f * (row[0] + row[std::min<size_t>(1, last)] + up[0] + down[0]);
#pragma omp simd
      for (size_t x = 1; x < last; x++) to[x] = 0.25f * (row[x - 1] + row[x + 1] + up[x] + down[x]);
      to[last] = 0.25f * (row[last - (last > 0)] + row[last] + up[last] + down[last]);
    }
  }

  Bytes result() override { return bytes_of(out.data(), out.size()); }

  size_t side;
  std::span<const float> in;
  std::vector<float> out;
};

template <class Loop> void add(std::map<std::string, Opener>& entries, const std::string& work) {
  entries[work + "/gcc/256-bit"] = entry<Parallel<Loop>>(narrow<Loop>, threads());
  entries[work + "/gcc/512-bit"] = entry<Parallel<Loop>>(wide<Loop>, threads());
  entries[work + "/gcc/serial"] = entry<Parallel<Loop>>(wide<Loop>, 1);
}

int main() {
  std::map<std::string, Opener> entries;
  add<Twice>(entries, "twice");
  add<BlackScholes>(entries, "cpu-blackscholes");
  add<Stencil>(entries, "cpu-stencil2d");
  return serve(entries);
}
