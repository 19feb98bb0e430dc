// The source of kernels.ptx:
//   nvcc -ptx -arch=compute_75 kernels.cu -o - | sed 's/^\.version .*/.version 7.0/' | grep -v '^//' > kernels.ptx
extern "C" {

// to[i] = from[i] + k
__global__ void add(int* to, const int* from, int k, size_t n) {
  size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) to[i] = from[i] + k;
}

// Counts the visits to each point.
__global__ void visit(int* visits, int w, int h, int d) {
  size_t x = blockIdx.x * blockDim.x + threadIdx.x;
  size_t y = blockIdx.y * blockDim.y + threadIdx.y;
  size_t z = blockIdx.z * blockDim.z + threadIdx.z;
  if (x < w && y < h && z < d) atomicAdd(&visits[(z * h + y) * w + x], 1);
}

// Each block reverses its own n elements, through dynamic shared memory.
__global__ void reverse(int* a, int n) {
  extern __shared__ int tile[];
  a += (size_t)blockIdx.x * n;
  for (int i = threadIdx.x; i < n; i += blockDim.x) tile[i] = a[i];
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) a[i] = tile[n - 1 - i];
}

// Parameters of every size, to check their packing.
__global__ void mixed(signed char a, double b, short c, float d, double* sum) { *sum = a + b + c + d; }

__global__ void fault(int* a) { a[1ull << 42] = 1; }
}
