// A oneTBB flow graph, built and then run; and task groups for recursion.
#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_group.h>

#include <deque>

#include "tasks.h"

namespace flow = oneapi::tbb::flow;

struct FlowGraph : CpuGraph {
  using CpuGraph::CpuGraph;

  void reset() override {
    CpuGraph::reset();
    nodes.clear();
    sources.clear();
  }

  void start() override {
    for (size_t id = 0; id < tasks.size(); id++) {
      const Task& task = tasks[id];
      auto& node = nodes.emplace_back(graph, [this, id](flow::continue_msg) { update(id); });
      for (int i = 0; i < task.afters; i++) flow::make_edge(nodes[task.after[i]], node);
      if (task.afters == 0) sources.push_back(id);
    }
    for (size_t id : sources) nodes[id].try_put({});
  }

  void wait() override { graph.wait_for_all(); }

  flow::graph graph;
  std::deque<flow::continue_node<flow::continue_msg>> nodes;
  std::vector<size_t> sources;
};

struct TaskGroups : Fib {
  using Fib::Fib;

  static uint64_t fib(uint64_t n) {
    if (n < 2) return n;
    uint64_t a, b;
    oneapi::tbb::task_group group;
    group.run([n, &a] { a = fib(n - 1); });
    group.run([n, &b] { b = fib(n - 2); });
    group.wait();
    return a + b;
  }

  void start() override { answer = fib(size); }
};

int main() {
  oneapi::tbb::global_control limit(oneapi::tbb::global_control::max_allowed_parallelism, threads());
  return serve({{"tasks/tbb", entry<FlowGraph>()}, {"fib/tbb", entry<TaskGroups>()}});
}
