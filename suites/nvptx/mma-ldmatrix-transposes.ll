; ldmatrix reads shared memory, with the count and the transposition that were asked for.
; MATRIX: nvptx arch=sm_75 opt=O2

declare {i32, i32} @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x2.trans.b16.p3i8(i8 addrspace(3)*)

; CHECK-PTX-LABEL: second_matrix(
; CHECK-PTX-DAG: ld.param{{.*}} [[ROW=%*]], [second_matrix_param_0];
; CHECK-PTX: ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {[[%*]], [[SECOND=%*]]}, [[[ROW]]];
; CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[SECOND]];
define i32 @second_matrix(i8 addrspace(3)* %row) {
  %both = call {i32, i32} @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x2.trans.b16.p3i8(i8 addrspace(3)* %row)
  %second = extractvalue {i32, i32} %both, 1
  ret i32 %second
}
