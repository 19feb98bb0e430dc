// OpenMP tasks with depend clauses, from which the runtime infers the edges.
#include "tasks.h"

struct Depend : CpuGraph {
  using CpuGraph::CpuGraph;

  void start() override {
#pragma omp parallel
#pragma omp single
    for (size_t id = 0; id < tasks.size(); id++) spawn(id);
  }

  // One directive for each number of inputs: a depend iterator costs more.
  void spawn(size_t id) {
    const Task& task = tasks[id];
    [[maybe_unused]] uint64_t *out = cell(task.out), *a = cell(task.in[0]),
                              *b = cell(task.in[1]), *c = cell(task.in[2]);
    if (task.ins == 0) {
#pragma omp task depend(inout : *out)
      update(id);
    } else if (task.ins == 1) {
#pragma omp task depend(inout : *out) depend(in : *a)
      update(id);
    } else if (task.ins == 2) {
#pragma omp task depend(inout : *out) depend(in : *a, *b)
      update(id);
    } else {
#pragma omp task depend(inout : *out) depend(in : *a, *b, *c)
      update(id);
    }
  }
};

int main() { return serve({{"tasks/openmp", entry<Depend>()}}); }
