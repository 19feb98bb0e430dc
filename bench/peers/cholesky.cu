// The factorisation of examples/cholesky, in the same tiles and order on CUDASTF, and as one
// call of cuSOLVER. Matrices are column-major, so the factor is the lower triangle.
#include <cublas_v2.h>
#include <cusolverDn.h>

#include <cuda/experimental/stf.cuh>

#include "device.cuh"

namespace stf = cuda::experimental::stf;

constexpr int tiles = 8;
constexpr double one = 1, minus_one = -1;
constexpr auto lower = CUBLAS_FILL_MODE_LOWER;

template <class Status> void succeed(Status status) {
  if (int(status) != 0) fail("a library call gives status " + std::to_string(int(status)));
}

__global__ void weigh(double* a, int top, int left, int rows, const double* weights) {
  int row = blockIdx.x * blockDim.x + threadIdx.x, i = top + row, j = left + blockIdx.y;
  if (row < rows) a[size_t(blockIdx.y) * rows + row] = weights[i] * weights[j] * (min(i, j) + 1);
}

struct Tile {
  Tile(int top, int left, int rows, int columns) : top(top), left(left), rows(rows), columns(columns), a(size_t(rows) * columns) {}

  void fill(const double* weights) { weigh<<<dim3(blocks(rows, 256), columns), 256>>>(a, top, left, rows, weights); }

  void add_rows(std::vector<double>& sums) {
    auto values = reinterpret_cast<const double*>(a.download().data());
    for (int j = 0; j < columns; j++) {
      for (int i = std::max(left + j - top, 0); i < rows; i++) sums[top + i] += values[size_t(j) * rows + i];
    }
  }

  int top, left, rows, columns;
  DeviceArray<double> a;
  stf::logical_data<stf::slice<double>> data;
};

// Handles are those of one stream. They last as long as the process, as ours do.
struct Handles {
  static Handles& of(cudaStream_t stream) {
    static auto& all = *new std::map<cudaStream_t, Handles>;
    return all.try_emplace(stream, stream).first->second;
  }

  explicit Handles(cudaStream_t stream) {
    succeed(cublasCreate(&blas));
    succeed(cublasSetStream(blas, stream));
    succeed(cusolverDnCreate(&solver));
    succeed(cusolverDnSetStream(solver, stream));
  }

  void factor(Tile& t, int* info) {
    int elements;
    succeed(cusolverDnDpotrf_bufferSize(solver, lower, t.rows, t.a, t.rows, &elements));
    if (!room || room->size() < size_t(elements)) room = std::make_unique<DeviceArray<double>>(std::max(elements, 1));
    succeed(cusolverDnDpotrf(solver, lower, t.rows, t.a, t.rows, *room, elements, info));
  }

  cublasHandle_t blas;
  cusolverDnHandle_t solver;
  std::unique_ptr<DeviceArray<double>> room;
};

struct Factoring : Trial {
  Factoring(const Job& job, int count) : weights(job.input<double>()), infos(count), count(count) {
    int n = job.size, side = blocks(n, count);
    all.resize(count * count);
    for (int j = 0; j < count; j++) {
      for (int i = j; i < count; i++) {
        all[i * count + j] = std::make_unique<Tile>(i * side, j * side, std::min(side, n - i * side), std::min(side, n - j * side));
      }
    }
  }

  Tile& at(int i, int j) { return *all[i * count + j]; }

  void reset() override {
    for (auto& t : all) {
      if (t) t->fill(weights);
    }
    check(cudaDeviceSynchronize());
  }

  Bytes result() override {
    sums.assign(weights.size(), 0);
    for (auto& t : all) {
      if (t) t->add_rows(sums);
    }
    return bytes_of(sums.data(), sums.size());
  }

  DeviceArray<double> weights;
  DeviceArray<int> infos;
  int count;
  std::vector<std::unique_ptr<Tile>> all;
  std::vector<double> sums;
};

struct OneCall : Factoring {
  explicit OneCall(const Job& job) : Factoring(job, 1) {}

  void start() override { Handles::of(nullptr).factor(at(0, 0), infos); }
  void wait() override { check(cudaDeviceSynchronize()); }
};

struct Tasks : Factoring {
  explicit Tasks(const Job& job) : Factoring(job, tiles), context(nullptr, resources()) {
    for (auto& t : all) {
      if (t) t->data = context.logical_data(stf::make_slice(t->a + 0, t->a.size()), stf::data_place::current_device());
    }
  }

  // The streams outlive a context, so that their handles can.
  static stf::async_resources_handle resources() {
    static auto& shared = *new stf::async_resources_handle;
    return shared;
  }

  ~Tasks() override {
    context.finalize();
    all.clear();
  }

  void start() override {
    for (int k = 0; k < count; k++) {
      if (k > 0) update(k - 1, k);
      finish(k);
      for (int j = k + 1; k > 0 && j < count; j++) update(k - 1, j);
    }
  }

  void finish(int k) {
    Tile& l = at(k, k);
    context.task(l.data.rw())->*[&](cudaStream_t s, auto) { Handles::of(s).factor(l, infos + k); };
    for (int i = k + 1; i < count; i++) {
      Tile& b = at(i, k);
      context.task(l.data.read(), b.data.rw())->*[&](cudaStream_t s, auto, auto) {
        succeed(cublasDtrsm(Handles::of(s).blas, CUBLAS_SIDE_RIGHT, lower, CUBLAS_OP_T, CUBLAS_DIAG_NON_UNIT, b.rows, b.columns, &one,
                            l.a, l.rows, b.a, b.rows));
      };
    }
  }

  void update(int k, int j) {
    Tile &a = at(j, k), &diagonal = at(j, j);
    context.task(a.data.read(), diagonal.data.rw())->*[&](cudaStream_t s, auto, auto) {
      succeed(cublasDsyrk(Handles::of(s).blas, lower, CUBLAS_OP_N, a.rows, a.columns, &minus_one, a.a, a.rows, &one, diagonal.a, a.rows));
    };
    for (int i = j + 1; i < count; i++) {
      Tile &b = at(i, k), &from = at(i, j);
      context.task(a.data.read(), b.data.read(), from.data.rw())->*[&](cudaStream_t s, auto, auto, auto) {
        succeed(cublasDgemm(Handles::of(s).blas, CUBLAS_OP_N, CUBLAS_OP_T, b.rows, a.rows, a.columns, &minus_one, b.a, b.rows, a.a, a.rows,
                            &one, from.a, from.rows));
      };
    }
  }

  void wait() override {
    check(cudaStreamSynchronize(context.fence()));
    check(cudaGetLastError());
  }

  stf::stream_ctx context;
};

int main() { return serve({{"cholesky/cudastf", entry<Tasks>()}, {"cholesky/cusolver", entry<OneCall>()}}); }
