// CUB's radix sort and sum. Second buffers and scratch memory are allocated beforehand.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>

#include "device.cuh"

struct RadixSort {
  explicit RadixSort(size_t n) : spare(n), scratch(scratch_bytes(n)) {}

  static size_t scratch_bytes(int n) {
    size_t bytes = 0;
    cub::DoubleBuffer<int> buffers;
    check(cub::DeviceRadixSort::SortKeys(nullptr, bytes, buffers, n));
    return bytes;
  }

  int* operator()(int* keys) {
    size_t bytes = scratch.size();
    cub::DoubleBuffer<int> buffers(keys, spare);
    check(cub::DeviceRadixSort::SortKeys(static_cast<char*>(scratch), bytes, buffers, int(spare.size())));
    return buffers.Current();
  }

  DeviceArray<int> spare;
  DeviceArray<char> scratch;
};

struct Sum : GpuTrial {
  explicit Sum(const Job& job) : values(job.input<float>()), total(1), scratch(run(nullptr, 0)) {}

  // With no scratch memory, it only returns how much it needs.
  size_t run(char* memory, size_t bytes) {
    check(cub::DeviceReduce::Sum(memory, bytes, static_cast<float*>(values), static_cast<float*>(total), int(values.size())));
    return bytes;
  }

  void start() override { run(scratch, scratch.size()); }
  Bytes result() override { return total.download(); }

  DeviceArray<float> values, total;
  DeviceArray<char> scratch;
};

int main() {
  return serve({
      {"reduce/cub", entry<Sum>()},
      {"sort-resident/cub-radix", entry<Resident<RadixSort>>()},
      {"sort-host/cub-pageable", entry<RoundTrip<RadixSort>>(Memory::pageable)},
      {"sort-host/cub-pinned", entry<RoundTrip<RadixSort>>(Memory::pinned)},
  });
}
