target triple = "amdgcn-amd-amdhsa"

declare void @_Z7missingi(i32)
declare void @llvm.amdgcn.s.sleep(i32)

@tile = internal addrspace(3) global [64 x i32] undef

define amdgpu_kernel void @nap(i32 addrspace(1)* %out, i32 addrspace(3)* %scratch, i32 %n) {
  %slot = getelementptr [64 x i32], [64 x i32] addrspace(3)* @tile, i32 0, i32 %n
  %value = load volatile i32, i32 addrspace(3)* %slot
  store i32 %value, i32 addrspace(1)* %out
  call void @llvm.amdgcn.s.sleep(i32 1)
  ret void
}

define void @caller() {
  call void @_Z7missingi(i32 1)
  ret void
}
