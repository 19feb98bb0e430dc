// CUB's radix sort. Its second buffer and its scratch memory are allocated beforehand.
#include <cub/device/device_radix_sort.cuh>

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

int main() {
  return serve({
      {"sort-resident/cub-radix", entry<Resident<RadixSort>>()},
      {"sort-host/cub-pageable", entry<RoundTrip<RadixSort>>(Memory::pageable)},
      {"sort-host/cub-pinned", entry<RoundTrip<RadixSort>>(Memory::pinned)},
  });
}
