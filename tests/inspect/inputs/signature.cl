typedef struct { char c; long l; short s[3]; } Mixed;
int missing(int);
extern constant int table;

kernel void mixed(global float *out, local int *scratch, Mixed m, float3 v, char c, float f, constant int *in) {
  out[get_global_id(0)] = missing(m.c) + *scratch + v.x + c + sin(f) + *in + table;
}
