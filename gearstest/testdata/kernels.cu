// The source of kernels.ptx:
//   nvcc -ptx -lineinfo -arch=compute_75 kernels.cu -o - | sed 's/^\.version .*/.version 7.2/; s|^\(\s*\.file.*"\)/.*/|\1|' | grep -v '^//' > kernels.ptx
extern "C" {

__global__ void add(int* to, const int* from, int k, size_t n) {
  size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) to[i] = from[i] + k;
}

// Each block reverses its own 64 elements.
__global__ void reverse(int* a, int sync) {
  __shared__ int tile[64];
  a += blockIdx.x * 64;
  tile[threadIdx.x] = a[threadIdx.x];
  if (sync == 1) __syncwarp();
  if (sync == 2) __syncthreads();
  a[threadIdx.x] = tile[63 - threadIdx.x];
}

// Neighbours change places, for which a warp's barrier is enough.
__global__ void swap(int* a) {
  extern __shared__ int dynamic[];
  dynamic[threadIdx.x] = a[threadIdx.x];
  __syncwarp();
  a[threadIdx.x] = dynamic[threadIdx.x ^ 1];
}

__global__ void sum(int* total, const int* in, int n, int atomic) {
  int v = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) v += in[i];
  for (int by = 16; by > 0; by /= 2) v += __shfl_down_sync(~0u, v, by);
  if (threadIdx.x % 32 != 0) return;
  if (atomic) atomicAdd(total, v);
  else *total = v;
}

__global__ void curve(float* x, double* y, short* z) {
  int i = threadIdx.x;
  x[i] = expf(x[i]) + logf(x[i]) + rsqrtf(x[i]);
  y[i] = exp(y[i]) / 7;
  z[i] = z[i] / 3 + abs(z[i]);
}

// The interpreter has no votes.
__global__ void any(int* a) { a[threadIdx.x] = __any_sync(~0u, a[threadIdx.x]); }
}
