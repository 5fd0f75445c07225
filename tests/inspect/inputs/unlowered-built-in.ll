target triple = "spirv64-unknown-unknown"
declare spir_func i32 @_Z16__spirv_NoSuchOpv()
define spir_kernel void @k(ptr addrspace(1) %p) {
  %v = call spir_func i32 @_Z16__spirv_NoSuchOpv()
  store i32 %v, ptr addrspace(1) %p
  ret void
}
