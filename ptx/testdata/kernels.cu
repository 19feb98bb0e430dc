// Real compiler output for the tests: nvcc -ptx -arch=sm_75 kernels.cu

struct Mixed { char tag; double weight; short count; };

extern "C" __global__ void mixed(char a, double b, short c, Mixed d, float e, int *out) {
    *out = a + b + c + d.tag + d.weight + d.count + e;
}

extern "C" __global__ void __launch_bounds__(128) place(unsigned *out) {
    out[(blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x] = gridDim.z;
}

__device__ __noinline__ unsigned row() { return blockIdx.y; }
__device__ __noinline__ unsigned nextRow() { return row() + 1; }
__device__ __noinline__ unsigned square(unsigned x) { return x * x; }

extern "C" __global__ void callsRow(unsigned *out) { *out = nextRow(); }
extern "C" __global__ void callsSquare(unsigned *out) { *out = square(blockIdx.y); }
extern "C" __global__ void empty() {}

__global__ void mangled(float *a) { a[threadIdx.x] = 0; }
