// nvcc -ptx -arch=sm_75 twice.cu, then set .version to 7.0 so that older drivers load it.
extern "C" __global__ void twice(int* a, size_t n) {
  size_t i = 4 * (size_t(blockIdx.x) * blockDim.x + threadIdx.x);
  if (i + 4 <= n) {
    int4 v = *reinterpret_cast<int4*>(a + i);
    *reinterpret_cast<int4*>(a + i) = {2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w};
  } else {
    for (; i < n; i++) a[i] *= 2;
  }
}
