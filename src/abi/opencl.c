#include "abi/opencl.h"

#include "base/array.h"
#include "base/library.h"

static const struct symbol symbols[] = {
    {"clGetPlatformIDs", offsetof(struct opencl, platforms), true},
    {"clGetDeviceIDs", offsetof(struct opencl, devices), true},
    {"clGetDeviceInfo", offsetof(struct opencl, device_info), true},
    {"clCreateContext", offsetof(struct opencl, create_context), true},
    {"clCreateCommandQueue", offsetof(struct opencl, create_queue), true},
    {"clCreateProgramWithSource", offsetof(struct opencl, create_program), true},
    {"clBuildProgram", offsetof(struct opencl, build), true},
    {"clGetProgramBuildInfo", offsetof(struct opencl, build_info), true},
    {"clCreateKernel", offsetof(struct opencl, create_kernel), true},
    {"clGetKernelWorkGroupInfo", offsetof(struct opencl, kernel_info), true},
    {"clCreateBuffer", offsetof(struct opencl, create_buffer), true},
    {"clSetKernelArg", offsetof(struct opencl, set_argument), true},
    {"clEnqueueNDRangeKernel", offsetof(struct opencl, launch), true},
    {"clFinish", offsetof(struct opencl, wait), true},
    {"clReleaseMemObject", offsetof(struct opencl, release_buffer), true},
    {"clReleaseKernel", offsetof(struct opencl, release_kernel), true},
    {"clReleaseProgram", offsetof(struct opencl, release_program), true},
    {"clReleaseCommandQueue", offsetof(struct opencl, release_queue), true},
    {"clReleaseContext", offsetof(struct opencl, release_context), true},
};

bool opencl_load(struct opencl *opencl, struct error *error)
{
    return library_load("libOpenCL.so.1", symbols, ARRAY_LENGTH(symbols), opencl, error);
}

bool opencl_check(int32_t status, const char *action, struct error *error)
{
    return status == OPENCL_STATUS_OK || fail(error, "cannot %s: OpenCL error %d", action, status);
}
