// A large array indexed at run time lives in scratch memory, which the kernel must ask the runtime for.
// MATRIX: amdgpu arch=gfx90a opt=O2
// BUDGET: stack >= 4096, stack <= 4112

// CHECK-ISA-LABEL: {{^}}scatter:
// CHECK-ISA: buffer_store_dword v{{[0-9]+}}, v{{[0-9]+}}, s[0:3], 0 offen
// CHECK-ISA: buffer_load_dword [[READ:v[0-9]+]], v{{[0-9]+}}, s[0:3], 0 offen
// CHECK-ISA: global_store_dword v{{[0-9]+}}, [[READ]], s[
extern "C" __global__ void scatter(int *out, int to, int from, int value) {
  int slots[1024];
  slots[to] = value;
  *out = slots[from];
}
