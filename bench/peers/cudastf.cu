// CUDASTF's stream back end, which infers the edges, on cells that live on the device.
#include <cuda/experimental/stf.cuh>
#include <numeric>

#include "device.cuh"
#include "steps.cuh"
#include "tasks.h"

namespace stf = cuda::experimental::stf;

template <class... In> __global__ void update(uint64_t id, uint64_t* out, In... in) {
  uint64_t value = *out;
  ((value = value * multiplier + *in), ...);
  *out = value * multiplier + id;
}

struct StreamTasks : Trial {
  explicit StreamTasks(const Job& job) : tasks(job.input<Task>()), first(count_cells(tasks)), memory(first.size()) {
    std::iota(first.begin(), first.end(), 0);
    for (size_t i = 0; i < first.size(); i++) {
      cells.push_back(context.logical_data(stf::make_slice(memory + i, 1), stf::data_place::current_device()));
    }
  }

  ~StreamTasks() override { context.finalize(); }

  void reset() override { memory.copy_from(first.data()); }

  void start() override {
    for (size_t id = 0; id < tasks.size(); id++) {
      const Task& task = tasks[id];
      const int32_t* in = task.in;
      if (task.ins == 0) spawn(id, task.out);
      if (task.ins == 1) spawn(id, task.out, in[0]);
      if (task.ins == 2) spawn(id, task.out, in[0], in[1]);
      if (task.ins == 3) spawn(id, task.out, in[0], in[1], in[2]);
    }
  }

  template <class... In> void spawn(uint64_t id, int32_t out, In... in) {
    context.task(cells[out].rw(), cells[in].read()...)->*[id](cudaStream_t stream, auto... slices) {
      update<<<1, 1, 0, stream>>>(id, slices.data_handle()...);
    };
  }

  void wait() override {
    check(cudaStreamSynchronize(context.fence()));
    check(cudaGetLastError());
  }

  Bytes result() override { return memory.download(); }

  std::span<const Task> tasks;
  std::vector<uint64_t> first;
  DeviceArray<uint64_t> memory;
  stf::stream_ctx context;
  std::vector<stf::logical_data<stf::slice<uint64_t>>> cells;
};

struct Times {
  __device__ float operator()(float x) const { return x * k; }
  float k;
};

struct Plus {
  __device__ float operator()(float x) const { return x + k; }
  float k;
};

template <class F> __global__ void wide_step(float* a, size_t n, F f) { map4(a, n, f); }

// Steps gives each step as a function of one index, as our side does. If wide, each is
// instead a kernel written by hand, with 16-byte accesses.
struct Steps : Trial {
  Steps(const Job& job, bool wide) : wide(wide), original(job.input<float>()), memory(job.size) {
    a = context.logical_data(stf::make_slice(memory + 0, memory.size()), stf::data_place::current_device());
  }

  ~Steps() override { context.finalize(); }

  void reset() override { memory.copy_from(original); }

  void start() override {
    for (int s = 0; s < 4; s++) {
      spawn(Times{step_factor(s)});
      spawn(Plus{step_term(s)});
    }
  }

  template <class F> void spawn(F f) {
    if (wide) {
      context.task(a.rw())->*[f](cudaStream_t stream, auto a) {
        wide_step<<<blocks(a.size(), 4 * 256), 256, 0, stream>>>(a.data_handle(), a.size(), f);
      };
    } else {
      context.parallel_for(a.shape(), a.rw())->*[f] __device__(size_t i, stf::slice<float> a) { a(i) = f(a(i)); };
    }
  }

  void wait() override {
    check(cudaStreamSynchronize(context.fence()));
    check(cudaGetLastError());
  }

  Bytes result() override { return memory.download(); }

  bool wide;
  DeviceArray<float> original, memory;
  stf::stream_ctx context;
  stf::logical_data<stf::slice<float>> a;
};

// Capped is CUDASTF's own allocator with a limit. A negative size makes it evict.
struct Capped : stf::block_allocator_interface {
  Capped(stf::block_allocator_untyped inner, size_t limit) : inner(inner), left(limit) {}

  void* allocate(stf::backend_ctx_untyped& context, const stf::data_place& place, std::ptrdiff_t& size, stf::event_list& after) override {
    if (size_t(size) > left) {
      size = -size;
      return nullptr;
    }
    left -= size;
    return inner.allocate(context, place, size, after);
  }

  void deallocate(stf::backend_ctx_untyped& context, const stf::data_place& place, stf::event_list& after, void* block, size_t size) override {
    left += size;
    inner.deallocate(context, place, after, block, size);
  }

  stf::event_list deinit(stf::backend_ctx_untyped&) override { return {}; }
  std::string to_string() const override { return "capped"; }

  stf::block_allocator_untyped inner;
  size_t left;
};

__global__ void twice(int* a, size_t n) {
  size_t i = 4 * (blockIdx.x * size_t(blockDim.x) + threadIdx.x);
  if (i + 4 <= n) {
    int4 v = *reinterpret_cast<int4*>(a + i);
    *reinterpret_cast<int4*>(a + i) = {2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w};
  } else {
    for (; i < n; i++) a[i] *= 2;
  }
}

// OutOfCore doubles 32 tiles of page-locked memory, with room for 8. It asks for each
// back at once if eager, and otherwise for all at the end, as our side does.
struct OutOfCore : Trial {
  OutOfCore(const Job& job, bool eager) : eager(eager), input(job.bytes) {
    check(cudaMallocHost(&host, input.size()));
    size_t tile = blocks(job.size, 32);
    context.set_allocator(stf::block_allocator<Capped>(context, context.get_allocator(), 8 * tile * sizeof(int)));
    for (size_t at = 0; at < job.size; at += tile) {
      tiles.push_back(context.logical_data(stf::make_slice(host + at, std::min(tile, job.size - at))));
    }
  }

  ~OutOfCore() override {
    context.finalize();
    tiles.clear();
    cudaFreeHost(host);
  }

  template <class Use> void on_host(Use use) {
    context.task(use)->*[](cudaStream_t, auto) {};
  }

  void reset() override {
    for (auto& tile : tiles) on_host(tile.write(stf::data_place::host()));
    wait();
    std::memcpy(host, input.data(), input.size());
  }

  void start() override {
    for (auto& tile : tiles) {
      context.task(tile.rw())->*[](cudaStream_t stream, auto a) {
        twice<<<blocks(a.size(), 4 * 256), 256, 0, stream>>>(a.data_handle(), a.size());
      };
      if (eager) on_host(tile.read(stf::data_place::host()));
    }
    for (size_t i = 0; i < tiles.size() && !eager; i++) on_host(tiles[i].read(stf::data_place::host()));
  }

  void wait() override {
    check(cudaStreamSynchronize(context.fence()));
    check(cudaGetLastError());
  }

  Bytes result() override { return bytes_of(host, input.size() / sizeof(int)); }

  bool eager;
  Bytes input;
  int* host;
  stf::stream_ctx context;
  std::vector<stf::logical_data<stf::slice<int>>> tiles;
};

int main() {
  return serve({
      {"gpu-tasks/cudastf", entry<StreamTasks>()},
      {"gpu-kernels/cudastf", entry<StreamTasks>()},
      {"gpu-blocks/cudastf", entry<StreamTasks>()},
      {"outofcore/cudastf/read-last", entry<OutOfCore>(false)},
      {"outofcore/cudastf/read-each", entry<OutOfCore>(true)},
      {"gpu-fused/cudastf", entry<Steps>(false)},
      {"gpu-fused/cudastf-wide", entry<Steps>(true)},
  });
}
