; A compare-and-swap that acquires must say so: a plain atom is relaxed, and a lock built on it protects nothing.
; MATRIX: nvptx arch=sm_70 opt=O2
; Before LLVM 21 the ordering is dropped without a word.
; XFAIL: !llvm21+

; CHECK-PTX-LABEL: lock(
; CHECK-PTX-DAG: ld.param{{.*}} [[P=%*]], [lock_param_0];
; CHECK-PTX-DAG: ld.param{{.*}} [[FREE=%*]], [lock_param_1];
; CHECK-PTX-DAG: ld.param{{.*}} [[OWNER=%*]], [lock_param_2];
; CHECK-PTX: atom.acquire{{.*}}.cas.b32 [[%*]], [[[P]]], [[FREE]], [[OWNER]];
define void @lock(i32* %p, i32 %free, i32 %owner) {
  %result = cmpxchg i32* %p, i32 %free, i32 %owner acquire acquire
  ret void
}
