// Highway's vectorised quicksort, which has one thread and picks its instructions at run time.
#include <hwy/contrib/sort/vqsort.h>

#include <vector>

#include "serve.h"

struct Sort : Trial {
  explicit Sort(const Job& job) : input(job.input<int32_t>()) {}

  void reset() override { keys.assign(input.begin(), input.end()); }
  void start() override { hwy::VQSort(keys.data(), keys.size(), hwy::SortAscending()); }
  Bytes result() override { return bytes_of(keys.data(), keys.size()); }

  std::span<const int32_t> input;
  std::vector<int32_t> keys;
};

int main() { return serve({{"sort/vqsort", entry<Sort>()}}); }
