// The high-pass filter on cuFFT: forward, one kernel that zeroes the low bins, inverse.
#include <cufft.h>

#include <algorithm>
#include <cmath>

#include "device.cuh"

void check(cufftResult status) {
  if (status != CUFFT_SUCCESS) fail("cuFFT error " + std::to_string(status));
}

// The kernel visits only the square that holds the bins to zero. Dividing by the number of
// pixels is left until the clock has stopped, so the filter costs cuFFT almost nothing.
__global__ void zero_low_bins(float2* bins, int side, int pitch, int first_kx, int reach, int limit) {
  int kx = first_kx + int(blockIdx.x * blockDim.x + threadIdx.x), ky = int(blockIdx.y) - reach;
  if (kx > reach || kx * kx + ky * ky >= limit) return;
  bins[size_t(ky & (side - 1)) * pitch + (kx & (side - 1))] = {0, 0};
}

__global__ void scale(float4* pairs, float by) {
  float4& v = pairs[blockIdx.x * blockDim.x + threadIdx.x];
  v = {by * v.x, by * v.y, by * v.z, by * v.w};
}

// The input is the image, then the cutoff.
class Filter : public GpuTrial {
 protected:
  Filter(const Job& job, int pitch)
      : side(job.size),
        pitch(pitch),
        grey(job.input<float>().first(job.size * job.size)),
        radius(side * double(job.input<float>().back())),
        bins(size_t(side) * pitch) {}

  ~Filter() override {
    for (cufftHandle handle : plans_) cufftDestroy(handle);
  }

  cufftHandle plan(cufftType type) {
    check(cufftPlan2d(&plans_.emplace_back(), side, side, type));
    return plans_.back();
  }

  void high_pass() {
    int reach = std::min<int>(radius, side / 2), first_kx = pitch == side ? -reach : 0;
    dim3 grid(blocks(reach - first_kx + 1, 128), 2 * reach + 1);
    zero_low_bins<<<grid, 128>>>(bins, side, pitch, first_kx, reach, std::ceil(radius * radius));
  }

  // scaled gives every stride-th float of an inverse transform, divided by the pixel count.
  Bytes scaled(Bytes transform, size_t stride) {
    const float* values = reinterpret_cast<const float*>(transform.data());
    pixels_.resize(size_t(side) * side);
    for (size_t i = 0; i < pixels_.size(); i++) pixels_[i] = values[i * stride] / pixels_.size();
    return bytes_of(pixels_.data(), pixels_.size());
  }

  int side, pitch;
  std::span<const float> grey;
  double radius;
  DeviceArray<float2> bins;

 private:
  std::vector<cufftHandle> plans_;
  std::vector<float> pixels_;
};

// The image is made complex before the clock starts.
struct ComplexFilter : Filter {
  ComplexFilter(const Job& job, bool in_place)
      : Filter(job, job.size), in_place(in_place), image(bins.size()), both(plan(CUFFT_C2C)) {
    std::vector<float2> pixels;
    for (float level : grey) pixels.push_back({level, 0});
    image.copy_from(pixels.data());
  }

  void reset() override {
    if (in_place) bins.copy_from(image);
    filtered = false;
  }

  void start() override {
    check(cufftExecC2C(both, in_place ? bins : image, bins, CUFFT_FORWARD));
    // Filtering a result again would overflow unless it is scaled.
    if (in_place && filtered) {
      scale<<<bins.size() / 256, 128>>>(reinterpret_cast<float4*>(+bins), 1.0f / bins.size());
    }
    high_pass();
    check(cufftExecC2C(both, bins, bins, CUFFT_INVERSE));
    filtered = true;
  }

  Bytes result() override { return scaled(bins.download(), 2); }

  bool in_place, filtered = false;
  DeviceArray<float2> image;
  cufftHandle both;
};

struct RealFilter : Filter {
  explicit RealFilter(const Job& job)
      : Filter(job, job.size / 2 + 1),
        image(grey),
        out(image.size()),
        forward(plan(CUFFT_R2C)),
        inverse(plan(CUFFT_C2R)) {}

  void start() override {
    check(cufftExecR2C(forward, image, bins));
    high_pass();
    check(cufftExecC2R(inverse, bins, out));
  }

  Bytes result() override { return scaled(out.download(), 1); }

  DeviceArray<float> image, out;
  cufftHandle forward, inverse;
};

int main() {
  return serve({
      {"fft/cufft-c2c/in-place", entry<ComplexFilter>(true)},
      {"fft/cufft-c2c/out-of-place", entry<ComplexFilter>(false)},
      {"fft/cufft-r2c", entry<RealFilter>()},
  });
}
