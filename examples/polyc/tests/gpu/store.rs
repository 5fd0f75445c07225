// rustc gives a kernel its plain name, and stores its argument.
// MATRIX: rustc
// EXPORTS: fill

// CHECK: define ptx_kernel void @fill(
// CHECK-PTX: .entry fill(
// CHECK-PTX: ld.param.{{[bu]}}32 [[VALUE=%*]], [fill_param_1];
// CHECK-PTX-O3: st.global.{{[bu]}}32 {{.*}}, [[VALUE]];

// BUFFER: out u32[1]
// LAUNCH: fill<<<1, 1>>>(out, 7)
// EXPECT: out = 7

// With no `core`, this needs no `rustup target add`.
#![feature(no_core, lang_items, abi_ptx)]
#![allow(internal_features)]
#![no_core]

#[lang = "pointee_sized"]
trait PointeeSized {}
#[lang = "meta_sized"]
trait MetaSized: PointeeSized {}
#[lang = "sized"]
trait Sized: MetaSized {}
#[lang = "copy"]
trait Copy {}
impl Copy for u32 {}

#[no_mangle]
pub extern "ptx-kernel" fn fill(out: &mut u32, value: u32) {
    *out = value;
}
