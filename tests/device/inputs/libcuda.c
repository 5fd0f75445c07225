// A stand-in for the CUDA driver on machines without a GPU. It runs no kernel. It refuses modules as driver 580 was
// seen to on an H100, and writes what it is asked to do to the file that DRIVER_LOG names.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OUT_OF_MEMORY = 2, NO_DEVICE = 100, SYSTEM_DRIVER_MISMATCH = 803 };
enum { INVALID_PTX = 218, UNSUPPORTED_PTX_VERSION = 222, NOT_FOUND = 500, ILLEGAL_ADDRESS = 700, NOT_SUPPORTED = 801 };

// As in the real driver, a kernel's fault spoils the context for good.
static int fault;
// The kernel `poison` passes, and makes the next kernel of its process fail.
static int is_poisoned;

// The code in this variable, for a call that is to fail.
static int code_in(const char *variable) { return getenv(variable) ? atoi(getenv(variable)) : 0; }

static void note(const char *event) {
  int log = open(getenv("DRIVER_LOG"), O_WRONLY | O_APPEND | O_CREAT, 0600);
  dprintf(log, "%s %d\n", event, getpid());
  close(log);
}

int cuGetErrorName(int code, const char **name) {
#define NAME(error) if (code == error) return *name = "CUDA_ERROR_" #error, 0
  NAME(OUT_OF_MEMORY);
  NAME(NO_DEVICE);
  NAME(SYSTEM_DRIVER_MISMATCH);
  NAME(INVALID_PTX);
  NAME(UNSUPPORTED_PTX_VERSION);
  NAME(NOT_FOUND);
  NAME(ILLEGAL_ADDRESS);
  NAME(NOT_SUPPORTED);
  return 1;
}

int cuInit(unsigned flags) {
  if (getenv("DRIVER_CRASHES")) abort();
  note("init");
  return code_in("INIT_RETURNS");
}

int cuDriverGetVersion(int *version) { return *version = 11060, 0; }
int cuDeviceGet(int *device, int ordinal) { return *device = 0; }
int cuDeviceGetName(char *name, int size, int device) { return snprintf(name, size, "Stand-in"), 0; }
int cuDeviceGetAttribute(int *value, int attribute, int device) { return *value = attribute == 75 ? 8 : 0, 0; }
int cuCtxCreate_v2(void **context, unsigned flags, int device) { return *context = &fault, code_in("CONTEXT_RETURNS"); }
int cuCtxSynchronize(void) { return fault; }

int cuModuleLoadDataEx(char **module, const char *ptx, unsigned count, const int *options, char **values) {
  note("load");
  if (strstr(ptx, ".version 8.")) {
    strcpy(values[0], "fatal   : Unsupported .version; current version is '7.6'");
    return UNSUPPORTED_PTX_VERSION;
  }
  if (strstr(ptx, "frobnicate")) {
    strcpy(values[0], "error   : Not a name of any known instruction: 'frobnicate'");
    return INVALID_PTX;
  }
  if (strstr(ptx, "suq.array_size") || strstr(ptx, "pmevent")) return NOT_SUPPORTED;
  *module = strdup(ptx);
  return fault;
}

int cuModuleGetFunction(char **kernel, const char *module, const char *name) {
  *kernel = strdup(name);
  return strstr(module, name) && strcmp(name, "lost") ? fault : NOT_FOUND;
}

int cuModuleUnload(char *module) { return free(module), fault; }
int cuFuncSetAttribute(char *kernel, int attribute, int value) { return fault; }
int cuMemAlloc_v2(void **address, size_t size) { return *address = malloc(size), fault; }
int cuMemFree_v2(void *address) { return free(address), fault; }
int cuMemHostAlloc(void **host, size_t size, unsigned flags) { return *host = malloc(size), fault; }
int cuMemHostGetDevicePointer_v2(void **address, void *host, unsigned flags) { return *address = host, fault; }
int cuMemFreeHost(void *host) { return free(host), fault; }
int cuMemcpyHtoD_v2(void *to, const void *from, size_t size) { return memcpy(to, from, size), fault; }
int cuMemcpyDtoH_v2(void *to, const void *from, size_t size) { return memcpy(to, from, size), fault; }

// A kernel takes a millisecond for each block of its grid.
int cuLaunchKernel(const char *kernel, unsigned blocks) {
  note("enter");
  usleep(1000 * blocks);
  if (!strcmp(kernel, "stray") || is_poisoned) fault = ILLEGAL_ADDRESS;
  is_poisoned = !strcmp(kernel, "poison");
  // The kernel `racy` fails every other time that it runs.
  if (!strcmp(kernel, "racy") && unlink("raced") != 0) fault = ILLEGAL_ADDRESS, close(creat("raced", 0600));
  note("leave");
  return 0;
}
