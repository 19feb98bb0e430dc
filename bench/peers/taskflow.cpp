// Taskflow's two ways to run a graph once. Both are given the edges. Recursion uses task groups.
#include <bit>
#include <taskflow/taskflow.hpp>

#include "tasks.h"

// Recent holds the handles that a later task may still name, and lets go of the
// rest, so that Taskflow can reuse finished nodes.
template <class Handle> class Recent {
 public:
  explicit Recent(std::span<const Task> tasks) {
    size_t reach = 0;
    for (size_t id = 0; id < tasks.size(); id++) {
      for (int i = 0; i < tasks[id].afters; i++) reach = std::max(reach, id - tasks[id].after[i]);
    }
    ring_.resize(std::bit_ceil(reach + 1));
  }

  Handle& operator[](size_t id) { return ring_[id & (ring_.size() - 1)]; }

 private:
  std::vector<Handle> ring_;
};

struct BuildAndRun : CpuGraph {
  explicit BuildAndRun(const Job& job) : CpuGraph(job), executor(threads()), recent(tasks) {}

  void reset() override {
    CpuGraph::reset();
    flow.clear();
  }

  void start() override {
    build();
    executor.run(flow);
  }

  void build() {
    for (size_t id = 0; id < tasks.size(); id++) {
      const Task& task = tasks[id];
      recent[id] = flow.emplace([this, id] { update(id); });
      for (int i = 0; i < task.afters; i++) recent[task.after[i]].precede(recent[id]);
    }
  }

  void wait() override { executor.wait_for_all(); }

  tf::Taskflow flow;
  tf::Executor executor;
  Recent<tf::Task> recent;
};

// RunAgain builds its graph before the clock starts.
struct RunAgain : BuildAndRun {
  explicit RunAgain(const Job& job) : BuildAndRun(job) { build(); }

  void reset() override { CpuGraph::reset(); }
  void start() override { executor.run(flow); }
};

struct DependentAsync : CpuGraph {
  explicit DependentAsync(const Job& job) : CpuGraph(job), executor(threads()), recent(tasks) {}

  void start() override {
    for (size_t id = 0; id < tasks.size(); id++) recent[id] = spawn(id);
  }

  tf::AsyncTask spawn(size_t id) {
    const int32_t* after = tasks[id].after;
    auto body = [this, id] { update(id); };
    switch (tasks[id].afters) {
      case 0:
        return executor.silent_dependent_async(body);
      case 1:
        return executor.silent_dependent_async(body, recent[after[0]]);
      case 2:
        return executor.silent_dependent_async(body, recent[after[0]], recent[after[1]]);
      default:
        return executor.silent_dependent_async(body, recent[after[0]], recent[after[1]], recent[after[2]]);
    }
  }

  void wait() override { executor.wait_for_all(); }

  tf::Executor executor;
  Recent<tf::AsyncTask> recent;
};

struct TaskGroups : Fib {
  explicit TaskGroups(const Job& job) : Fib(job), executor(threads()) {}

  uint64_t fib(uint64_t n) {
    if (n < 2) return n;
    uint64_t a, b;
    tf::TaskGroup group = executor.task_group();
    group.silent_async([this, n, &a] { a = fib(n - 1); });
    group.silent_async([this, n, &b] { b = fib(n - 2); });
    group.corun();
    return a + b;
  }

  void start() override { answer = executor.async([this] { return fib(size); }).get(); }

  tf::Executor executor;
};

int main() {
  return serve({
      {"fib/taskflow", entry<TaskGroups>()},
      {"replay/taskflow", entry<RunAgain>()},
      {"tasks/taskflow/graph", entry<BuildAndRun>()},
      {"tasks/taskflow/async", entry<DependentAsync>()},
  });
}
