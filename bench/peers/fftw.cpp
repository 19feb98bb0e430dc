// The high-pass filter on FFTW, in single precision with measured plans: forward, zero the low
// bins, inverse. Dividing by the number of pixels is left until the clock has stopped.
#include <fftw3.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "serve.h"

// The input is the image, then the cutoff.
class Filter : public Trial {
 protected:
  Filter(const Job& job, int pitch)
      : side(job.size),
        pitch(pitch),
        grey(job.input<float>().first(job.size * job.size)),
        radius(side * double(job.input<float>().back())),
        bins(allocate<fftwf_complex>(size_t(side) * pitch)) {}

  ~Filter() override {
    fftwf_destroy_plan(forward);
    fftwf_destroy_plan(inverse);
    for (void* block : blocks_) fftwf_free(block);
  }

  template <class T> T* allocate(size_t n) { return static_cast<T*>(blocks_.emplace_back(fftwf_malloc(n * sizeof(T)))); }

  void start() override {
    fftwf_execute(forward);
    int reach = std::min<int>(radius, side / 2), limit = std::ceil(radius * radius);
#pragma omp parallel for
    for (int ky = -reach; ky <= reach; ky++) {
      fftwf_complex* row = bins + size_t(ky & (side - 1)) * pitch;
      for (int kx = pitch == side ? -reach : 0; kx <= reach; kx++) {
        if (kx * kx + ky * ky < limit) row[kx & (side - 1)][0] = row[kx & (side - 1)][1] = 0;
      }
    }
    fftwf_execute(inverse);
  }

  // scaled gives every stride-th float of an inverse transform, divided by the pixel count.
  Bytes scaled(const float* values, size_t stride) {
    pixels_.resize(grey.size());
    for (size_t i = 0; i < pixels_.size(); i++) pixels_[i] = values[i * stride] / pixels_.size();
    return bytes_of(pixels_.data(), pixels_.size());
  }

 private:
  std::vector<void*> blocks_;
  std::vector<float> pixels_;

 protected:
  int side, pitch;
  std::span<const float> grey;
  double radius;
  fftwf_complex* bins;
  fftwf_plan forward = nullptr, inverse = nullptr;
};

// The image is made complex before the clock starts.
struct ComplexFilter : Filter {
  ComplexFilter(const Job& job, bool in_place)
      : Filter(job, job.size), image(in_place ? bins : allocate<fftwf_complex>(grey.size())) {
    forward = fftwf_plan_dft_2d(side, side, image, bins, FFTW_FORWARD, FFTW_MEASURE);
    inverse = fftwf_plan_dft_2d(side, side, bins, image, FFTW_BACKWARD, FFTW_MEASURE);
  }

  void reset() override {
    for (size_t i = 0; i < grey.size(); i++) image[i][0] = grey[i], image[i][1] = 0;
  }

  Bytes result() override { return scaled(image[0], 2); }

  fftwf_complex* image;
};

struct RealFilter : Filter {
  explicit RealFilter(const Job& job) : Filter(job, job.size / 2 + 1), out(allocate<float>(grey.size())) {
    float* image = allocate<float>(grey.size());
    forward = fftwf_plan_dft_r2c_2d(side, side, image, bins, FFTW_MEASURE);
    inverse = fftwf_plan_dft_c2r_2d(side, side, bins, out, FFTW_MEASURE);
    std::ranges::copy(grey, image);  // planning overwrites it
  }

  Bytes result() override { return scaled(out, 1); }

  float* out;
};

int main() {
  if (!fftwf_init_threads()) fail("FFTW cannot start its threads");
  fftwf_plan_with_nthreads(threads());
  return serve({
      {"cpu-fft/fftw/in-place", entry<ComplexFilter>(true)},
      {"cpu-fft/fftw/out-of-place", entry<ComplexFilter>(false)},
      {"cpu-fft/fftw-r2c", entry<RealFilter>()},
  });
}
