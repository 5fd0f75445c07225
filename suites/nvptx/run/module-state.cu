// A module's variables start with their initialisers, and last from one launch to the next.
// MATRIX: nvptx
// CHECK-PTX-DAG: .global {{.*}}next = 100;
// CHECK-PTX-DAG: .const {{.*}}steps[12]
// BUFFER: tickets i32[3] = 0
// LAUNCH: draw<<<1, 1>>>(tickets, 0)
// EXPECT: tickets = [101, 0, 0]
// LAUNCH: draw<<<1, 1>>>(tickets, 1)
// LAUNCH: draw<<<1, 1>>>(tickets, 2)
// EXPECT: tickets = [101, 121, 421]

__device__ int next = 100;
__constant__ int steps[3] = {1, 20, 300};

extern "C" __global__ void draw(int *tickets, int turn) { tickets[turn] = next += steps[turn]; }
