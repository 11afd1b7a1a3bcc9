/* How the stand-in for CUDA tells that for CUPTI of a kernel. Times are script_now's. */
#pragma once

typedef void standin_tracer(const char *name, int device, int stream, double start, double end);

/* NULL until CUPTI traces kernels. */
extern standin_tracer *standin_kernel_tracer;
