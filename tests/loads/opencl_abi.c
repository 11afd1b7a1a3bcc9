/* src/abi/opencl.h against Khronos's headers, and the real loader. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include "abi.h"
#include "abi/opencl.h"
#include "base/array.h"

#define TABLE struct opencl

SAME_VALUE(OPENCL_STATUS_OK, CL_SUCCESS);
SAME_VALUE(OPENCL_STATUS_NO_PLATFORM, CL_PLATFORM_NOT_FOUND_KHR);
SAME_VALUE(OPENCL_TYPE_CPU, CL_DEVICE_TYPE_CPU);
SAME_VALUE(OPENCL_TYPE_GPU, CL_DEVICE_TYPE_GPU);
SAME_VALUE(OPENCL_TYPE_ACCELERATOR, CL_DEVICE_TYPE_ACCELERATOR);
SAME_VALUE(OPENCL_DEVICE_COMPUTE_UNITS, CL_DEVICE_MAX_COMPUTE_UNITS);
SAME_VALUE(OPENCL_DEVICE_NAME, CL_DEVICE_NAME);
SAME_VALUE(OPENCL_DEVICE_PCI, CL_DEVICE_PCI_BUS_INFO_KHR);
SAME_VALUE(OPENCL_PROGRAM_BUILD_LOG, CL_PROGRAM_BUILD_LOG);
SAME_VALUE(OPENCL_KERNEL_GROUP_SIZE, CL_KERNEL_WORK_GROUP_SIZE);
SAME_VALUE(OPENCL_MEMORY_WRITE_ONLY, CL_MEM_WRITE_ONLY);
SAME_VALUE(sizeof(struct opencl_pci), sizeof(cl_device_pci_bus_info_khr));
SAME_VALUE(offsetof(struct opencl_pci, domain), offsetof(cl_device_pci_bus_info_khr, pci_domain));
SAME_VALUE(offsetof(struct opencl_pci, bus), offsetof(cl_device_pci_bus_info_khr, pci_bus));
SAME_VALUE(offsetof(struct opencl_pci, device), offsetof(cl_device_pci_bus_info_khr, pci_device));
SAME_VALUE(offsetof(struct opencl_pci, function),
           offsetof(cl_device_pci_bus_info_khr, pci_function));

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */
/* Each signature is written once, and must fit both headers with their own types filled in. */
#define CALLS(EACH, Platform, Device, Context, Queue, Program, Kernel, Buffer, Event)              \
    EACH(platforms, clGetPlatformIDs, int32_t, uint32_t, Platform *, uint32_t *)                   \
    EACH(devices, clGetDeviceIDs, int32_t, Platform, uint64_t, uint32_t, Device *, uint32_t *)     \
    EACH(device_info, clGetDeviceInfo, int32_t, Device, uint32_t, size_t, void *, size_t *)        \
    EACH(create_context, clCreateContext, Context, const intptr_t *, uint32_t, Device const *,     \
         void (*)(const char *, const void *, size_t, void *), void *, int32_t *)                  \
    EACH(create_queue, clCreateCommandQueue, Queue, Context, Device, uint64_t, int32_t *)          \
    EACH(create_program, clCreateProgramWithSource, Program, Context, uint32_t, const char **,     \
         const size_t *, int32_t *)                                                                \
    EACH(build, clBuildProgram, int32_t, Program, uint32_t, Device const *, const char *,          \
         void (*)(Program, void *), void *)                                                        \
    EACH(build_info, clGetProgramBuildInfo, int32_t, Program, Device, uint32_t, size_t, void *,    \
         size_t *)                                                                                 \
    EACH(create_kernel, clCreateKernel, Kernel, Program, const char *, int32_t *)                  \
    EACH(kernel_info, clGetKernelWorkGroupInfo, int32_t, Kernel, Device, uint32_t, size_t, void *, \
         size_t *)                                                                                 \
    EACH(create_buffer, clCreateBuffer, Buffer, Context, uint64_t, size_t, void *, int32_t *)      \
    EACH(set_argument, clSetKernelArg, int32_t, Kernel, uint32_t, size_t, const void *)            \
    EACH(launch, clEnqueueNDRangeKernel, int32_t, Queue, Kernel, uint32_t, const size_t *,         \
         const size_t *, const size_t *, uint32_t, Event const *, Event *)                         \
    EACH(wait, clFinish, int32_t, Queue)                                                           \
    EACH(release_buffer, clReleaseMemObject, int32_t, Buffer)                                      \
    EACH(release_kernel, clReleaseKernel, int32_t, Kernel)                                         \
    EACH(release_program, clReleaseProgram, int32_t, Program)                                      \
    EACH(release_queue, clReleaseCommandQueue, int32_t, Queue)                                     \
    EACH(release_context, clReleaseContext, int32_t, Context)
/* NOLINTEND(bugprone-macro-parentheses) */

CALLS(OURS_FITS, struct opencl_platform *, struct opencl_device *, struct opencl_context *,
      struct opencl_queue *, struct opencl_program *, struct opencl_kernel *,
      struct opencl_buffer *, struct opencl_event *)
CALLS(THEIRS_FITS, cl_platform_id, cl_device_id, cl_context, cl_command_queue, cl_program,
      cl_kernel, cl_mem, cl_event)

int main(void)
{
    TABLE table;
    struct error error;
    if (!opencl_load(&table, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    const struct binding bindings[] = {CALLS(BINDING, , , , , , , , )};
    static_assert(ARRAY_LENGTH(bindings) == sizeof table / sizeof table.wait,
                  "CALLS must list every member");
    print_bindings(bindings, ARRAY_LENGTH(bindings));
    return 0;
}
