// The host finds a kernel by its Itanium name, or by its plain name if it is extern "C".
// MATRIX: nvptx arch=sm_70 opt=O0,O2
// EXPORTS: plain, _ZN4blas5scaleIfEEvPT_i

namespace blas {
template <class T> __global__ void scale(T *, int) {}
template __global__ void scale<float>(float *, int);
}
extern "C" __global__ void plain() {}

// CHECK-PTX-DAG: .entry [[@blas::scale<float>(float*, int)]](
// CHECK-PTX-DAG: .visible .entry plain(
