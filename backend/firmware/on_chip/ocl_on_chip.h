/* The OpenCL library for host programs on the chip. There is one platform, one device and one thread. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdlib.h>
#include <string.h>

#include "ocl_firmware.h"

/* catalog.c and contents.S: what `oclfpga compile` was given, and what it made of it. */
typedef struct {
    const char *name, *text; /* a zero byte follows the text */
    size_t size;
} ocl_file;

typedef struct {
    enum { OCL_PRIVATE, OCL_GLOBAL, OCL_CONSTANT, OCL_LOCAL } space;
    uint32_t offset, size, is_const;
} ocl_parameter;

typedef struct {
    const char *name, *attributes;
    const ocl_parameter *parameters;
    uint32_t parameter_count, stack_bytes, uses_printf, uneven_groups;
} ocl_signature;

/* Each list ends with a null name. Signatures are in the order of the program's table of kernels. */
extern const ocl_file ocl_files[]; /* the kernels' sources come first */
extern const ocl_signature ocl_signatures[];
extern const char *const ocl_defines[];
extern const char *const ocl_refused_options[]; /* each would change a macro that the kernels use */
extern const char ocl_kernel_names[];
extern const size_t ocl_source_count;
extern const ocl_file ocl_binary; /* of the kernels, with their source and no code */

/* heap.c */
void ocl_start_heap(void);

/* system.c */
uint64_t ocl_nanoseconds(uint64_t cycles);

/* console.c */
void ocl_report_fault(const char *kernel, ocl_fault fault);

/* cores.c: one launch at a time, in the background. */
void ocl_start_cores(uint32_t write_floor);
void ocl_start_launch(const ocl_command *command, uint32_t groups); /* as `ocl_plan` left and gave them */
const ocl_status *ocl_launch_outcome(void); /* null while the launch is under way */
/* Hands out work to the cores that are free. With `may_sleep` it goes on until the launch ends or the doorbell rings. */
void ocl_serve_cores(int may_sleep);

/* failure.c: a kernel's failure marks the bytes that it spoils, and a byte of each event and queue that it concerns. */
typedef struct {
    char *start, *end;
} ocl_span;

#define SPAN_OF(object) ((ocl_span){(char *)&(object), (char *)(&(object) + 1)})

/* What the program knows of a failure. */
typedef enum {
    OCL_UNKNOWN,
    OCL_REPORTED, /* it has had an error because of it, so a later kernel may be a retry */
    OCL_SEEN,     /* it has had the error from the kernel's own event or queue, and may read what is left */
} ocl_knowledge;

extern struct ocl_mark *ocl_marks; /* null while nothing is marked */

void ocl_fail(ocl_span span); /* marks it with a new failure */
int ocl_is_marked(ocl_span span, ocl_knowledge at_most);
void ocl_pass_marks(ocl_span from, ocl_span to, ocl_knowledge at_most);
void ocl_tell(ocl_span span, ocl_knowledge knowledge);
void ocl_unmark(ocl_span span, ocl_knowledge at_least);

/* Every object starts with this. `kind` is the error code for a bad handle of its type. */
typedef struct {
    cl_int kind;
    cl_uint references;
} ocl_object;

struct _cl_platform_id {
    ocl_object object;
};

struct _cl_device_id {
    ocl_object object;
};

typedef void ocl_error_callback(const char *, const void *, size_t, void *);

struct _cl_context {
    ocl_object object;
    ocl_error_callback *notify;
    void *user_data;
    size_t property_bytes;
    cl_context_properties properties[];
};

struct _cl_command_queue {
    ocl_object object;
    cl_context context;
    cl_command_queue_properties properties;
    cl_event first, *tail; /* its unfinished commands */
    cl_command_queue next_busy;
    /* Places for marks. */
    char failures;   /* of its kernels, since the last blocking call */
    char lost_reads; /* those that kept data from the program, until a blocking call fails */
};

struct ocl_mapping {
    struct ocl_mapping *next;
    ocl_span span;
    cl_map_flags flags;
};

struct _cl_mem {
    ocl_object object;
    cl_context context;
    cl_mem parent;
    cl_mem_flags flags;
    size_t size;
    char *data;
    struct ocl_mapping *mappings;
    struct ocl_destructor *destructors;
};

static inline int ocl_holds(cl_mem buffer, size_t offset, size_t size)
{
    return offset <= buffer->size && size <= buffer->size - offset;
}

static inline ocl_span ocl_part(cl_mem buffer, size_t offset, size_t size)
{
    return (ocl_span){buffer->data + offset, buffer->data + offset + size};
}

struct _cl_program {
    ocl_object object;
    cl_context context;
    cl_build_status status;
    const char *log;
    char *source, *options;
    int is_from_binary;
    cl_uint kernels;
};

/* An event is also its command, unless it is a user event. */
struct _cl_event {
    ocl_object object;
    cl_context context;
    cl_command_queue queue;
    cl_command_type type;
    cl_int status;
    uint64_t queued, start, end;
    struct ocl_callback *callbacks;
    char faulted; /* its failure is its own */
    char causes;  /* a place for the marks of why it failed */

    /* Until the command ends. */
    char uses_host_memory;
    cl_int error;                     /* with which it will end. If set before `run`, that only marks what is spoiled */
    void (*run)(cl_event command);    /* null if there is nothing to do */
    void (*finish)(cl_event command); /* only for a kernel, which `run` starts: called when the launch has ended */
    void *details;                    /* for those two */
    cl_event next, *waits;
    cl_mem *buffers;
    cl_uint wait_count, buffer_count;
};

static inline int ocl_has_ended(cl_event event)
{
    return event->status <= CL_COMPLETE;
}

extern struct _cl_device_id ocl_device;

#define OCL_QUEUE_PROPERTIES (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)

/* object.c */
void *ocl_new(cl_int kind, size_t size);
cl_int ocl_retain(void *handle, cl_int kind);
int ocl_was_last(void *handle); /* drops a reference */
void *ocl_made(void *handle, cl_int code, cl_int *error);
cl_int ocl_answer(const void *value, size_t size, size_t room, void *out, size_t *size_out);

/* queue.c: a call checks its arguments, makes a command, fills it in and submits it. */
cl_int ocl_check_waits(cl_command_queue queue, cl_uint wait_count, const cl_event *waits);
cl_event ocl_new_command(cl_command_queue queue, cl_command_type type, void (*run)(cl_event), size_t detail_bytes,
                         cl_uint most_buffers, cl_uint wait_count, const cl_event *waits);
void ocl_hold(cl_event command, cl_mem buffer); /* keeps it, unless it is null, until the command ends */
cl_int ocl_submit(cl_event command, cl_bool blocking, cl_event *event);

/* event.c */
extern int ocl_callback_depth;
cl_event ocl_new_event(cl_context context, cl_command_queue queue, cl_command_type type, size_t extra_bytes);
void ocl_call_back(cl_event event); /* makes the callbacks that are due */

/* scheduler.c */
void ocl_schedule(cl_event command); /* takes over one reference */
void ocl_advance(void);              /* does what can be done with no wait */
void ocl_await_event(cl_event event);
void ocl_await(int (*has_happened)(void *), void *argument); /* for what a command's end or the doorbell announces */
/* At exit. The program's memory may be gone, so no callback is made, and a queue stops at a read or a write. */
void ocl_finish_kernels(void);

#define IS(handle, code) ((handle) && ((const ocl_object *)(handle))->kind == (code))
#define REQUIRE(condition, code) do { if (!(condition)) return (code); } while (0)
#define CHECK(handle, code) REQUIRE(IS(handle, code), code)
#define TRY(call) do { cl_int code_ = (call); REQUIRE(code_ == CL_SUCCESS, code_); } while (0)
/* Requires a condition in a function that makes an object, and has the parameter `error`. */
#define NEED(condition, code) REQUIRE(condition, ocl_made(NULL, code, error))

/* The last parameters of every query, and the cases of its switch. */
#define QUERY cl_uint name, size_t room, void *out, size_t *size_out
#define VALUE(type, ...) return ocl_answer((type[]){__VA_ARGS__}, sizeof (type[]){__VA_ARGS__}, room, out, size_out)
#define TEXT(text) return ocl_answer(text, strlen(text) + 1, room, out, size_out)

/* capabilities.c, which is made from the table that the driver on a PC answers from. */
cl_int ocl_describe_platform(QUERY);
cl_int ocl_describe_device(QUERY);

/* The last parameters of every command, and the declaration of `command` in a function that has them. */
#define WAITS cl_uint wait_count, const cl_event *waits, cl_event *event
#define NEW_COMMAND(type, run, detail_bytes, most_buffers)                                               \
    cl_event command = ocl_new_command(queue, type, run, detail_bytes, most_buffers, wait_count, waits); \
    REQUIRE(command, CL_OUT_OF_HOST_MEMORY)
