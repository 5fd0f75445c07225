// The kernels, written once. kernels.cu and kernels.cl define the words in capitals.

#define TILE 16

KERNEL void product(GLOBAL const float *a, GLOBAL const float *b, GLOBAL float *c, int n) {
  SHARED float a_tile[TILE][TILE];
  SHARED float b_tile[TILE][TILE];
  int x = THREAD_X;
  int y = THREAD_Y;
  int column = BLOCK_X * TILE + x;
  int row = BLOCK_Y * TILE + y;
  float sum = 0;
  for (int start = 0; start < n; start += TILE) {
    a_tile[y][x] = a[row * n + start + x];
    b_tile[y][x] = b[(start + y) * n + column];
    BARRIER();
    for (int k = 0; k < TILE; k++) sum += a_tile[y][k] * b_tile[k][x];
    BARRIER();
  }
  c[row * n + column] = sum;
}

// Five points of a square of side n, with no shared memory and no loop. The border is copied.
KERNEL void stencil(GLOBAL const float *in, GLOBAL float *out, int n) {
  int x = BLOCK_X * TILE + THREAD_X;
  int y = BLOCK_Y * TILE + THREAD_Y;
  int i = y * n + x;
  float value = in[i];
  if (x > 0 && x < n - 1 && y > 0 && y < n - 1) {
    value = 0.5f * value + 0.125f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
  }
  out[i] = value;
}

#define BINS 64

// Counts how many Collatz steps take each number to 1, so neighbouring threads leave the loop far apart.
KERNEL void collatz(GLOBAL unsigned *histogram) {
  SHARED unsigned bins[BINS];
  int t = THREAD_X;
  if (t < BINS) bins[t] = 0;
  BARRIER();
  unsigned value = BLOCK_X * BLOCK_SIZE_X + t + 1;
  unsigned steps = 0;
  while (value != 1) {
    value = value % 2 ? 3 * value + 1 : value / 2;
    steps++;
  }
  ATOMIC_ADD(&bins[steps % BINS], 1u);
  BARRIER();
  if (t < BINS) ATOMIC_ADD(&histogram[t], bins[t]);
}

// Every thread uses shared memory and reads the one small buffer. The first block also writes its upper half.
KERNEL void crowd(GLOBAL unsigned *words) {
  SHARED unsigned tile[256];
  int t = THREAD_X;
  tile[t] = words[t];
  BARRIER();
  unsigned mirrored = tile[255 - t];
  if (BLOCK_X == 0 || mirrored != 255 - t) words[256 + t] = mirrored;
}
