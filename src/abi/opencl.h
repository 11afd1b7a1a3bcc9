/* The part of OpenCL 1.2 that joules uses. tests/loads checks it against Khronos's headers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum opencl_status {
    OPENCL_STATUS_OK = 0,
    OPENCL_STATUS_NO_PLATFORM = -1001,
};

enum opencl_type {
    OPENCL_TYPE_CPU = 0x2,
    OPENCL_TYPE_GPU = 0x4,
    OPENCL_TYPE_ACCELERATOR = 0x8,
};

enum opencl_query {
    OPENCL_DEVICE_COMPUTE_UNITS = 0x1002,
    OPENCL_DEVICE_NAME = 0x102B,
    OPENCL_DEVICE_PCI = 0x410F,
    OPENCL_PROGRAM_BUILD_LOG = 0x1183,
    OPENCL_KERNEL_GROUP_SIZE = 0x11B0,
};

enum opencl_memory_flag {
    OPENCL_MEMORY_WRITE_ONLY = 0x2,
};

struct opencl_pci {
    uint32_t domain;
    uint32_t bus;
    uint32_t device;
    uint32_t function;
};

struct opencl_platform;
struct opencl_device;
struct opencl_context;
struct opencl_queue;
struct opencl_program;
struct opencl_kernel;
struct opencl_buffer;
struct opencl_event;

struct opencl {
    int32_t (*platforms)(uint32_t room, struct opencl_platform **platforms, uint32_t *count);
    int32_t (*devices)(struct opencl_platform *platform, uint64_t types, uint32_t room,
                       struct opencl_device **devices, uint32_t *count);
    int32_t (*device_info)(struct opencl_device *device, uint32_t query, size_t room, void *value,
                           size_t *size);
    struct opencl_context *(*create_context)(
        const intptr_t *properties, uint32_t count, struct opencl_device *const *devices,
        void (*notify)(const char *, const void *, size_t, void *), void *data, int32_t *status);
    struct opencl_queue *(*create_queue)(struct opencl_context *context,
                                         struct opencl_device *device, uint64_t properties,
                                         int32_t *status);
    struct opencl_program *(*create_program)(struct opencl_context *context, uint32_t count,
                                             const char **sources, const size_t *lengths,
                                             int32_t *status);
    int32_t (*build)(struct opencl_program *program, uint32_t count,
                     struct opencl_device *const *devices, const char *options,
                     void (*notify)(struct opencl_program *, void *), void *data);
    int32_t (*build_info)(struct opencl_program *program, struct opencl_device *device,
                          uint32_t query, size_t room, void *value, size_t *size);
    struct opencl_kernel *(*create_kernel)(struct opencl_program *program, const char *name,
                                           int32_t *status);
    int32_t (*kernel_info)(struct opencl_kernel *kernel, struct opencl_device *device,
                           uint32_t query, size_t room, void *value, size_t *size);
    struct opencl_buffer *(*create_buffer)(struct opencl_context *context, uint64_t flags,
                                           size_t size, void *host, int32_t *status);
    int32_t (*set_argument)(struct opencl_kernel *kernel, uint32_t index, size_t size,
                            const void *value);
    int32_t (*launch)(struct opencl_queue *queue, struct opencl_kernel *kernel, uint32_t dimensions,
                      const size_t *offset, const size_t *items, const size_t *group,
                      uint32_t event_count, struct opencl_event *const *events,
                      struct opencl_event **event);
    int32_t (*wait)(struct opencl_queue *queue);
    int32_t (*release_buffer)(struct opencl_buffer *buffer);
    int32_t (*release_kernel)(struct opencl_kernel *kernel);
    int32_t (*release_program)(struct opencl_program *program);
    int32_t (*release_queue)(struct opencl_queue *queue);
    int32_t (*release_context)(struct opencl_context *context);
};

bool opencl_load(struct opencl *opencl, struct error *error);

/* Whether the status is a success. If not, the error says "cannot ACTION" and gives it. */
bool opencl_check(int32_t status, const char *action, struct error *error);
