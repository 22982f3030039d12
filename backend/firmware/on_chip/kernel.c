/* Kernels, their arguments, and launches through the same dispatcher that the driver's commands use. */
#include <malloc.h>
#include <stdio.h>

#include "ocl_on_chip.h"

/* What a parameter was given. A kernel does not retain its buffers. */
typedef struct {
    int is_set, is_input;
    cl_mem handle;
    ocl_span buffer;
} binding;

struct _cl_kernel {
    ocl_object object;
    cl_program program;
    const ocl_signature *signature;
    const ocl_kernel *code;
    char *arguments; /* they follow the bindings */
    binding bindings[];
};

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *error)
{
    NEED(IS(program, CL_INVALID_PROGRAM), CL_INVALID_PROGRAM);
    NEED(program->status == CL_BUILD_SUCCESS, CL_INVALID_PROGRAM_EXECUTABLE);
    NEED(name, CL_INVALID_VALUE);
    const ocl_signature *signature = ocl_signatures;
    while (signature->name && strcmp(signature->name, name))
        signature++;
    NEED(signature->name, CL_INVALID_KERNEL_NAME);

    const ocl_kernel *code = (const ocl_kernel *)OCL_PROGRAM_BASE + (signature - ocl_signatures);
    size_t size = sizeof(struct _cl_kernel) + signature->parameter_count * sizeof(binding);
    cl_kernel kernel = ocl_new(CL_INVALID_KERNEL, size + code->argument_bytes);
    NEED(kernel, CL_OUT_OF_HOST_MEMORY);
    *kernel = (struct _cl_kernel){kernel->object, program, signature, code, (char *)kernel + size};
    clRetainProgram(program);
    program->kernels++;
    return ocl_made(kernel, CL_SUCCESS, error);
}

cl_kernel clCloneKernel(cl_kernel source, cl_int *error)
{
    NEED(IS(source, CL_INVALID_KERNEL), CL_INVALID_KERNEL);
    cl_kernel clone = clCreateKernel(source->program, source->signature->name, error);
    if (clone) {
        memcpy(clone->bindings, source->bindings, source->signature->parameter_count * sizeof(binding));
        memcpy(clone->arguments, source->arguments, source->code->argument_bytes);
    }
    return clone;
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *kernels, cl_uint *count_out)
{
    size_t count;
    TRY(clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, sizeof count, &count, NULL));
    REQUIRE(!kernels || room >= count, CL_INVALID_VALUE);
    cl_int code = CL_SUCCESS;
    for (size_t i = 0; kernels && i < count && code == CL_SUCCESS; i++)
        kernels[i] = clCreateKernel(program, ocl_signatures[i].name, &code);
    if (count_out)
        *count_out = count;
    return code;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    CHECK(kernel, CL_INVALID_KERNEL);
    REQUIRE(index < kernel->signature->parameter_count, CL_INVALID_ARG_INDEX);
    const ocl_parameter *parameter = &kernel->signature->parameters[index];
    REQUIRE(parameter->space == OCL_LOCAL ? !value : value || parameter->space != OCL_PRIVATE, CL_INVALID_ARG_VALUE);
    REQUIRE(parameter->space == OCL_LOCAL ? size != 0 : size == parameter->size, CL_INVALID_ARG_SIZE);

    binding bound = {.is_set = 1};
    if (parameter->space == OCL_LOCAL) {
        value = &size;
    } else if (parameter->space != OCL_PRIVATE) {
        cl_mem buffer = value ? *(const cl_mem *)value : NULL;
        if (buffer) {
            CHECK(buffer, CL_INVALID_MEM_OBJECT);
            REQUIRE(buffer->context == kernel->program->context, CL_INVALID_MEM_OBJECT);
            bound.is_input = parameter->is_const || parameter->space == OCL_CONSTANT ||
                             buffer->flags & CL_MEM_READ_ONLY;
            bound.handle = buffer;
            bound.buffer = ocl_part(buffer, 0, buffer->size);
        }
        value = &bound.buffer.start;
    }
    memcpy(kernel->arguments + parameter->offset, value, parameter->size);
    kernel->bindings[index] = bound;
    return CL_SUCCESS;
}

static cl_ulong local_bytes(cl_kernel kernel)
{
    cl_ulong used = kernel->code->local_bytes;
    for (uint32_t i = 0; i < kernel->signature->parameter_count; i++) {
        const ocl_parameter *parameter = &kernel->signature->parameters[i];
        if (parameter->space == OCL_LOCAL)
            used += -used % OCL_ALIGNMENT + *(uint32_t *)(kernel->arguments + parameter->offset);
    }
    return used;
}

cl_int clGetKernelInfo(cl_kernel kernel, QUERY)
{
    CHECK(kernel, CL_INVALID_KERNEL);
    switch (name) {
    case CL_KERNEL_FUNCTION_NAME: TEXT(kernel->signature->name);
    case CL_KERNEL_ATTRIBUTES: TEXT(kernel->signature->attributes);
    case CL_KERNEL_NUM_ARGS: VALUE(cl_uint, kernel->signature->parameter_count);
    case CL_KERNEL_REFERENCE_COUNT: VALUE(cl_uint, kernel->object.references);
    case CL_KERNEL_CONTEXT: VALUE(cl_context, kernel->program->context);
    case CL_KERNEL_PROGRAM: VALUE(cl_program, kernel->program);
    }
    return CL_INVALID_VALUE;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, QUERY)
{
    CHECK(kernel, CL_INVALID_KERNEL);
    REQUIRE(!device || device == &ocl_device, CL_INVALID_DEVICE);
    const ocl_kernel *code = kernel->code;
    const uint32_t *required = code->required_group_size;
    switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE: VALUE(size_t, OCL_MAX_GROUP_SIZE);
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE: VALUE(size_t, required[0], required[1], required[2]);
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: VALUE(size_t, code->block[0]);
    case CL_KERNEL_LOCAL_MEM_SIZE: VALUE(cl_ulong, local_bytes(kernel));
    case CL_KERNEL_PRIVATE_MEM_SIZE: VALUE(cl_ulong, kernel->signature->stack_bytes + code->state_bytes);
    }
    return CL_INVALID_VALUE;
}

cl_int clRetainKernel(cl_kernel kernel)
{
    return ocl_retain(kernel, CL_INVALID_KERNEL);
}

cl_int clReleaseKernel(cl_kernel kernel)
{
    CHECK(kernel, CL_INVALID_KERNEL);
    if (ocl_was_last(kernel)) {
        kernel->program->kernels--;
        clReleaseProgram(kernel->program);
        free(kernel);
    }
    return CL_SUCCESS;
}

static int is_empty(cl_uint dimensions, const size_t *global)
{
    while (global && dimensions && global[dimensions - 1])
        dimensions--;
    return dimensions != 0;
}

static cl_int fill_range(ocl_range *range, cl_kernel kernel, const size_t *offset, const size_t *global,
                         const size_t *local)
{
    const uint32_t *required = kernel->code->required_group_size;
    uint32_t items = 1;
    for (uint32_t d = 0; d < 3; d++) {
        int used = d < range->work_dim;
        uint32_t size = range->global_size[d] = used ? global[d] : 1;
        uint32_t group = range->local_size[d] = !local ? required[d] : used ? local[d] : 1;
        range->global_offset[d] = used && offset ? offset[d] : 0;
        REQUIRE(size <= UINT32_MAX - range->global_offset[d], CL_INVALID_GLOBAL_OFFSET);
        REQUIRE(group <= OCL_MAX_GROUP_SIZE, CL_INVALID_WORK_GROUP_SIZE);
        REQUIRE(group ? size % group == 0 || kernel->signature->uneven_groups : !local, CL_INVALID_WORK_GROUP_SIZE);
        REQUIRE(!required[d] || required[d] == group, CL_INVALID_WORK_GROUP_SIZE);
        items *= group;
    }
    return items <= OCL_MAX_GROUP_SIZE ? CL_SUCCESS : CL_INVALID_WORK_GROUP_SIZE;
}

static int memory_is_in_use;

/* Kept from launch to launch, since `malloc` clears what it gives. */
static char *launch_memory(uint64_t size)
{
    static char *memory;
    static uint64_t capacity;
    if (size > capacity) {
        free(memory);
        memory = size <= OCL_MEMORY_BYTES ? memalign(OCL_ALIGNMENT, size) : NULL;
        capacity = memory ? size : 0;
    }
    return memory;
}

static void print_output(const char *kernel, const ocl_output *output)
{
    fwrite(output->text, 1, output->used < OCL_PRINTF_BYTES ? output->used : OCL_PRINTF_BYTES, stdout);
    if (output->lost)
        fprintf(stderr,
                "oclfpga: kernel %s filled printf's buffer of %d MiB, and the output of %u of its calls was lost\n",
                kernel, (int)(OCL_PRINTF_BYTES >> 20), (unsigned)output->lost);
}

/* A kernel as it was when it was enqueued. It is planned then, so that the cores need not wait for that between
 * kernels, with its workspace at address 0 until it starts. */
typedef struct {
    ocl_command command;
    uint32_t groups;
    const ocl_signature *signature;
    binding bindings[]; /* the arguments follow */
} launch;

static uint64_t workspace_stride(const ocl_kernel *code, const ocl_signature *signature)
{
    _Static_assert(OCL_MAX_GROUP_SIZE % OCL_ALIGNMENT == 0, "the stride is aligned");
    return (uint64_t)code->state_bytes * OCL_MAX_GROUP_SIZE + signature->stack_bytes;
}

/* A launch's memory has its arguments, each core's workspace, and then any output. */
static char *memory_for(const ocl_kernel *code, const ocl_signature *signature)
{
    uint64_t size = ocl_aligned(code->argument_bytes) + workspace_stride(code, signature) * OCL_CORES;
    return launch_memory(size + (signature->uses_printf ? sizeof(ocl_output) : 0));
}

/* A kernel's outputs are spoiled by the causes of its failure, or else by whatever has spoiled its arguments. */
static void mark_outputs(cl_event command)
{
    if (!ocl_marks)
        return;
    const launch *l = command->details;
    ocl_span causes = SPAN_OF(command->causes);
    const binding *first = l->bindings, *end = first + l->signature->parameter_count;
    for (const binding *each = first; each < end && !command->error; each++)
        ocl_pass_marks(each->buffer, causes, each->is_input ? OCL_REPORTED : OCL_UNKNOWN);
    for (const binding *each = first; each < end; each++)
        if (!each->is_input) {
            if (!command->error)
                ocl_unmark(each->buffer, OCL_REPORTED);
            ocl_pass_marks(causes, each->buffer, OCL_REPORTED);
        }
    if (!command->error)
        ocl_unmark(causes, OCL_UNKNOWN);
}

static void fail(cl_event command)
{
    command->faulted = 1;
    command->error = CL_OUT_OF_RESOURCES;
    ocl_fail(SPAN_OF(command->causes));
    ocl_pass_marks(SPAN_OF(command->causes), SPAN_OF(command->queue->failures), OCL_UNKNOWN);
}

/* What is in the scratchpad has the same address on every core, and stays there. */
static void move_workspace(ocl_command *command, uint32_t base)
{
    command->workspace.base += base;
    command->state.base += command->state.stride ? base : 0;
    command->stack_top.base += command->stack_top.stride ? base : 0;
}

static void start_kernel(cl_event command)
{
    launch *l = command->details;
    const ocl_kernel *code = l->command.kernel;
    char *memory = command->error ? NULL : memory_for(code, l->signature);
    if (!memory && !command->error) {
        fprintf(stderr, "oclfpga: there is no memory left to launch kernel %s\n", l->signature->name);
        fail(command);
    }
    if (command->error) {
        mark_outputs(command);
        return;
    }
    l->command.arguments = memcpy(memory, l->command.arguments, code->argument_bytes);
    move_workspace(&l->command, (uint32_t)memory + ocl_aligned(code->argument_bytes));
    if (l->signature->uses_printf) {
        ocl_per_core workspace = l->command.workspace;
        l->command.output = (ocl_output *)(workspace.base + workspace.stride * OCL_CORES);
        l->command.output->used = l->command.output->lost = 0;
    }
    memory_is_in_use = 1;
    ocl_start_launch(&l->command, l->groups);
}

static void finish_kernel(cl_event command)
{
    const launch *l = command->details;
    const ocl_status *status = ocl_launch_outcome();
    ocl_global_fence(); /* the cache may have fetched lines while the kernel was writing them */
    command->start = status->start;
    command->end = status->end;
    if (l->command.output)
        print_output(l->signature->name, l->command.output);
    if (status->fault.cause) {
        ocl_report_fault(l->signature->name, status->fault);
        fail(command);
    }
    mark_outputs(command);
    memory_is_in_use = 0;
}

static cl_int enqueue(cl_command_type type, cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                      const size_t *offset, const size_t *global, const size_t *local, WAITS)
{
    TRY(ocl_check_waits(queue, wait_count, waits));
    CHECK(kernel, CL_INVALID_KERNEL);
    REQUIRE(kernel->program->context == queue->context, CL_INVALID_CONTEXT);
    uint32_t count = kernel->signature->parameter_count;
    for (uint32_t i = 0; i < count; i++)
        REQUIRE(kernel->bindings[i].is_set, CL_INVALID_KERNEL_ARGS);
    REQUIRE(dimensions >= 1 && dimensions <= 3, CL_INVALID_WORK_DIMENSION);
    if (is_empty(dimensions, global)) {
        NEW_COMMAND(type, NULL, 0, 0);
        return ocl_submit(command, CL_FALSE, event);
    }
    ocl_range range = {.work_dim = dimensions};
    TRY(fill_range(&range, kernel, offset, global, local));
    REQUIRE(local_bytes(kernel) <= OCL_LOCAL_BYTES, CL_OUT_OF_RESOURCES);
    REQUIRE(memory_is_in_use || memory_for(kernel->code, kernel->signature), CL_OUT_OF_RESOURCES);

    size_t argument_bytes = count * sizeof(binding) + kernel->code->argument_bytes;
    NEW_COMMAND(type, start_kernel, sizeof(launch) + argument_bytes, count);
    command->finish = finish_kernel;
    launch *l = command->details;
    l->command.range = range;
    l->command.kernel = kernel->code;
    l->signature = kernel->signature;
    memcpy(l->bindings, kernel->bindings, argument_bytes);
    l->command.arguments = l->bindings + count;
    l->command.stack_bytes = kernel->signature->stack_bytes;
    l->command.workspace.stride = workspace_stride(kernel->code, kernel->signature);
    l->groups = ocl_plan(&l->command);
    for (const binding *each = l->bindings; each < l->bindings + count; each++)
        if (IS(each->handle, CL_INVALID_MEM_OBJECT)) /* the program may have released it since */
            ocl_hold(command, each->handle);
    return ocl_submit(command, CL_FALSE, event);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                              const size_t *global, const size_t *local, WAITS)
{
    return enqueue(CL_COMMAND_NDRANGE_KERNEL, queue, kernel, dimensions, offset, global, local, wait_count, waits,
                   event);
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, WAITS)
{
    size_t one = 1;
    return enqueue(CL_COMMAND_TASK, queue, kernel, 1, NULL, &one, &one, wait_count, waits, event);
}
