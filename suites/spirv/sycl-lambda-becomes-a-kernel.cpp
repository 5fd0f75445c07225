// A SYCL kernel is an entry point named after its name type, and takes the lambda's captures by value.
// MATRIX: spirv opt=O2
// Clang 21 also emits host functions into the device module.
// REQUIRES: llvm22+
// EXPORTS: _ZTS4Fill
// CHECK-SPV-NEVER: submit

template <class Name, class Body> [[clang::sycl_kernel_entry_point(Name)]] void single_task(Body body) { body(); }
struct Fill;

// CHECK-SPV: OpEntryPoint Kernel [[KERNEL=%*]] "_ZTS4Fill"
// CHECK-SPV: OpDecorate [[BODY=%*]] FuncParamAttr ByVal
// CHECK-SPV: [[KERNEL]] = OpFunction %void
// CHECK-SPV-NEXT: [[BODY]] = OpFunctionParameter
// CHECK-SPV: [[VALUE=%*]] = OpLoad %uint
// CHECK-SPV: OpStore [[%*]] [[VALUE]]
void submit(int *out, int value) {
  single_task<Fill>([out, value] { *out = value; });
}
