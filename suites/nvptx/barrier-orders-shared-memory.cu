// No shared access moves across __syncthreads, and no stored value is forwarded over it.
// MATRIX: nvptx arch=sm_70 opt=O2

extern "C" { __shared__ int mailbox; }

// CHECK-PTX-LABEL: exchange(
// CHECK-PTX-DAG: ld.param{{.*}} [[VALUE=%*]], [exchange_param_0];
// CHECK-PTX: st.shared.{{.}}32 [mailbox], [[VALUE]];
// CHECK-PTX-NEXT: {{bar|barrier}}.sync 0;
// CHECK-PTX-NEXT: ld.shared.{{.}}32 [[READ=%*]], [mailbox];
// CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[READ]];
extern "C" __device__ int exchange(int value) {
  mailbox = value;
  __syncthreads();
  return mailbox;
}
