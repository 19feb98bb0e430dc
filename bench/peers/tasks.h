// The task graphs of cases/graph.go, which arrive as a table of tasks in spawn order.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "serve.h"

// A Task updates cell out from the cells in. Runtimes that infer dependencies are
// told the cells; the others are told after, the tasks that it must follow.
struct Task {
  int32_t out, ins, in[3], afters, after[3], spins;
};

constexpr uint64_t multiplier = 0x9e3779b97f4a7c15;

inline size_t count_cells(std::span<const Task> tasks) {
  int32_t last = 0;
  for (const Task& task : tasks) {
    last = std::max({last, task.out, task.in[0], task.in[1], task.in[2]});
  }
  return last + 1;
}

// CpuGraph holds what the CPU peers share: the cells and the task body.
class CpuGraph : public Trial {
 public:
  explicit CpuGraph(const Job& job)
      : tasks(job.input<Task>()),
        packed_(count_cells(tasks)),
        // A few cells get a cache line each. Many would no longer fit in the cache.
        stride_(packed_.size() <= 4096 ? 8 : 1),
        cells_(packed_.size() * stride_) {}

  void reset() override {
    for (size_t i = 0; i < packed_.size(); i++) *cell(i) = i;
  }

  Bytes result() override {
    for (size_t i = 0; i < packed_.size(); i++) packed_[i] = *cell(i);
    return bytes_of(packed_.data(), packed_.size());
  }

 protected:
  uint64_t* cell(size_t i) { return &cells_[i * stride_]; }

  void update(size_t id) {
    const Task& task = tasks[id];
    uint64_t value = *cell(task.out);
    for (int i = 0; i < task.ins; i++) value = value * multiplier + *cell(task.in[i]);
    for (int i = 0; i < task.spins; i++) value = value * multiplier + 1;
    *cell(task.out) = value * multiplier + id;
  }

  std::span<const Task> tasks;

 private:
  std::vector<uint64_t> packed_;
  size_t stride_;
  std::vector<uint64_t> cells_;
};

// Fib holds what the peers of cases/fib.go share.
struct Fib : Trial {
  explicit Fib(const Job& job) : size(job.size) {}

  void reset() override { answer = 0; }
  Bytes result() override { return bytes_of(&answer, 1); }

  uint64_t size, answer = 0;
};
