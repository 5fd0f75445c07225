// A SYCL kernel is an entry named after its name type, and takes the lambda's captures as one struct.
// MATRIX: nvptx arch=sm_70 opt=O2
// Clang 21 also emits host functions into the device module.
// REQUIRES: llvm22+
// EXPORTS: _ZTS4Fill
// CHECK-PTX-NEVER: submit

template <class Name, class Body> [[clang::sycl_kernel_entry_point(Name)]] void single_task(Body body) { body(); }
struct Fill;

// CHECK-PTX-LABEL: .entry _ZTS4Fill(
// CHECK-PTX-NEXT: .param .align 8 .b8 _ZTS4Fill_param_0[16]
// CHECK-PTX: ld.param.{{.}}32 [[VALUE=%*]], [_ZTS4Fill_param_0+8];
// CHECK-PTX: st{{(.global)?}}.{{.}}32 [[[%*]]+4], [[VALUE]];
void submit(int *out, int value) {
  single_task<Fill>([out, value] { out[1] = value; });
}
