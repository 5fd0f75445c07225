; A cast between a named space and the generic one converts the address; the bits are not simply reused.
; MATRIX: nvptx arch=sm_70 opt=O2

; CHECK-PTX-LABEL: from_shared(
; CHECK-PTX-DAG: ld.param{{.*}} [[P=%*]], [from_shared_param_0];
; CHECK-PTX: cvta.shared.u64 [[GENERIC=%*]], [[P]];
; CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[GENERIC]];
define i8* @from_shared(i8 addrspace(3)* %p) {
  %generic = addrspacecast i8 addrspace(3)* %p to i8*
  ret i8* %generic
}

; CHECK-PTX-LABEL: to_local(
; CHECK-PTX-DAG: ld.param{{.*}} [[P=%*]], [to_local_param_0];
; CHECK-PTX: cvta.to.local.u64 [[LOCAL=%*]], [[P]];
; CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[LOCAL]];
define i8 addrspace(5)* @to_local(i8* %p) {
  %local = addrspacecast i8* %p to i8 addrspace(5)*
  ret i8 addrspace(5)* %local
}
