// A CUDA graph of the tasks, captured from one stream and built before the clock starts.
#include <numeric>

#include "device.cuh"
#include "tasks.h"

__global__ void update(uint64_t id, uint64_t* out) { *out = *out * multiplier + id; }

struct BuiltGraph : Trial {
  explicit BuiltGraph(const Job& job) : tasks(job.input<Task>()), first(count_cells(tasks)), cells(first.size()) {
    std::iota(first.begin(), first.end(), 0);
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (size_t id = 0; id < tasks.size(); id++) {
      if (tasks[id].ins != 0) fail("only tasks with no inputs are written for");
      update<<<1, 1, 0, stream>>>(id, cells + tasks[id].out);
    }
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&executable, graph));
    check(cudaGraphUpload(executable, stream));
  }

  ~BuiltGraph() override {
    cudaGraphExecDestroy(executable);
    cudaGraphDestroy(graph);
    cudaStreamDestroy(stream);
  }

  void reset() override { cells.copy_from(first.data()); }
  void start() override { check(cudaGraphLaunch(executable, stream)); }
  void wait() override { check(cudaStreamSynchronize(stream)); }
  Bytes result() override { return cells.download(); }

  std::span<const Task> tasks;
  std::vector<uint64_t> first;
  DeviceArray<uint64_t> cells;
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
};

int main() { return serve({{"gpu-replay/cuda-graph", entry<BuiltGraph>()}}); }
