// What the CUDA peers share: checked calls, buffers, and the two ways to time a kernel.
#pragma once

#include <cuda_runtime.h>

#include <cstring>
#include <vector>

#include "serve.h"

inline void check(cudaError_t status) {
  if (status != cudaSuccess) fail(cudaGetErrorString(status));
}

inline unsigned blocks(size_t n, size_t per_block) { return (n + per_block - 1) / per_block; }

template <class T> class DeviceArray {
 public:
  // Fresh memory is filled with ones, a NaN, so that an unwritten result cannot pass.
  explicit DeviceArray(size_t n) : n_(n) {
    check(cudaMalloc(&data_, n * sizeof(T)));
    check(cudaMemset(data_, 0xff, n * sizeof(T)));
  }
  explicit DeviceArray(std::span<const T> values) : DeviceArray(values.size()) { copy_from(values.data()); }
  DeviceArray(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(data_); }

  operator T*() const { return data_; }
  size_t size() const { return n_; }

  void copy_from(const T* source) {
    check(cudaMemcpy(data_, source, n_ * sizeof(T), cudaMemcpyDefault));
    check(cudaDeviceSynchronize());
  }

  Bytes download() {
    host_.reset(new T[n_]);
    check(cudaMemcpy(host_.get(), data_, n_ * sizeof(T), cudaMemcpyDeviceToHost));
    return bytes_of(host_.get(), n_);
  }

 private:
  size_t n_;
  T* data_;
  std::unique_ptr<T[]> host_;
};

struct GpuTrial : Trial {
  void wait() override {
    check(cudaGetLastError());
    check(cudaStreamSynchronize(0));
  }
};

// Resident times Work on keys that are on the device, and stay there. Work is made from
// the length and called with the keys; it returns where it left its result.
template <class Work> struct Resident : GpuTrial {
  explicit Resident(const Job& job) : original(job.input<int>()), keys(job.size), work(job.size) {}

  void reset() override { keys.copy_from(original); }
  void start() override { output = work(keys); }

  Bytes result() override {
    if (output != keys) keys.copy_from(output);
    return keys.download();
  }

  DeviceArray<int> original, keys;
  Work work;
  int* output = nullptr;
};

enum class Memory { pageable, pinned };

// RoundTrip times an upload, Work and a download. All memory is allocated beforehand.
template <class Work> struct RoundTrip : GpuTrial {
  RoundTrip(const Job& job, Memory memory) : input(job.bytes), memory(memory), keys(job.size), work(job.size) {
    if (memory == Memory::pinned) {
      check(cudaMallocHost(&host, input.size()));
    } else {
      host = new char[input.size()];
    }
  }

  ~RoundTrip() override {
    if (memory == Memory::pinned) {
      cudaFreeHost(host);
    } else {
      delete[] host;
    }
  }

  void reset() override { std::memcpy(host, input.data(), input.size()); }

  void start() override {
    check(cudaMemcpyAsync(keys, host, input.size(), cudaMemcpyHostToDevice));
    check(cudaMemcpyAsync(host, work(keys), input.size(), cudaMemcpyDeviceToHost));
  }

  Bytes result() override { return {host, input.size()}; }

  Bytes input;
  Memory memory;
  char* host;
  DeviceArray<int> keys;
  Work work;
};
