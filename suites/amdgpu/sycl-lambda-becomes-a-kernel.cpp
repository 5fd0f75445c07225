// A SYCL kernel is named after its name type, and takes the lambda's captures as one argument.
// MATRIX: amdgpu arch=gfx90a opt=O2
// Clang 21 also emits host functions into the device module.
// REQUIRES: llvm22+
// EXPORTS: _ZTS4Fill
// CHECK-ISA-NEVER: submit

template <class Name, class Body> [[clang::sycl_kernel_entry_point(Name)]] void single_task(Body body) { body(); }
struct Fill;

// CHECK-ISA-LABEL: {{^}}_ZTS4Fill:
// CHECK-ISA: s_load_dword [[VALUE:s[0-9]+]], s[{{[0-9:]+}}], 0x8{{$}}
// CHECK-ISA: v_mov_b32_e32 [[COPY:v[0-9]+]], [[VALUE]]{{$}}
// CHECK-ISA: {{flat|global}}_store_dword {{.*}}, [[COPY]]{{.*}} offset:4{{$}}
// CHECK-ISA: .offset: 0{{$}}
// CHECK-ISA-NEXT: .size: 16{{$}}
// CHECK-ISA-NEXT: .value_kind: by_value
void submit(int *out, int value) {
  single_task<Fill>([out, value] { out[1] = value; });
}
