// Bitonic sort in CUDA C: one launch for each step of the network, and tiled.
#include "bitonic_tiled.cuh"
#include "device.cuh"

// A thread orders one pair. Every pair points the same way, so keys past n, which stand
// for the largest value, never move.
__global__ void order_pairs(int* keys, unsigned n, unsigned distance, unsigned partner_mask) {
  unsigned pair = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned low = 2 * pair - (pair & (distance - 1)), high = low ^ partner_mask;
  if (high >= n) return;
  int a = keys[low], b = keys[high];
  if (a > b) {
    keys[low] = b;
    keys[high] = a;
  }
}

struct PerStep {
  explicit PerStep(size_t n) : n(n) {}

  int* operator()(int* keys) const {
    for (unsigned half = 1; half < n; half *= 2) {
      for (unsigned distance = half; distance > 0; distance /= 2) {
        size_t pairs = size_t(blocks(n, 2 * distance)) * distance;
        unsigned partner_mask = distance == half ? 2 * half - 1 : distance;
        order_pairs<<<blocks(pairs, 256), 256>>>(keys, n, distance, partner_mask);
      }
    }
    return keys;
  }

  size_t n;
};

struct Tiled {
  explicit Tiled(size_t n) : n(n) {}

  int* operator()(int* keys) const {
    bitonic_tiled(keys, n, 0);
    return keys;
  }

  size_t n;
};

int main() {
  return serve({
      {"sort-resident/bitonic-per-step", entry<Resident<PerStep>>()},
      {"sort-resident/cuda", entry<Resident<Tiled>>()},
  });
}
