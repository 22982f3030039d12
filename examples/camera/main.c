/* Reads frames, finds their edges and writes them. While the kernels work on one frame, the one before it is written
 * and the one after it is read.
 *
 *     main [INPUT OUTPUT]
 *
 * Both are /dev/stream unless they are given, as they must be on a PC.
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "frame.h"

#if __has_include(<oclfpga.h>)
#include <oclfpga.h>

enum { FRAMES = 0, DROPPED = 4, HASH = 8 }; /* the registers of oclfpga_user.sv */

static void report_if_asked(void)
{
    if (!oclfpga_interrupt_is_high())
        return;
    unsigned frames = oclfpga_read_peripheral(FRAMES), dropped = oclfpga_read_peripheral(DROPPED);
    printf("%u frames shown, %u dropped, hash %08x\n", frames, dropped, (unsigned)oclfpga_read_peripheral(HASH));
    oclfpga_write_peripheral(FRAMES, 0);
}
#else
static void report_if_asked(void)
{
}
#endif

#define BYTES (WIDTH * HEIGHT)
#define STAGES 4

/* A frame's two buffers. They are mapped except while its kernels have them. */
typedef struct {
    cl_mem in, out;
    void *mapped_in, *mapped_out;
    cl_event done;
} slot;

static cl_context context;
static cl_command_queue queue;
static cl_kernel kernels[STAGES];
static cl_mem between[STAGES - 1];
static cl_int error;

static void check(cl_int code, const char *what)
{
    if (code) {
        fprintf(stderr, "%s failed with %d\n", what, (int)code);
        exit(1);
    }
}

static FILE *open_file(const char *path, const char *mode)
{
    FILE *file = fopen(path, mode);
    if (!file) {
        perror(path);
        exit(1);
    }
    return file;
}

static cl_mem black_frame(void)
{
    cl_mem frame = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, BYTES, NULL, &error);
    check(error, "making a buffer");
    check(clEnqueueFillBuffer(queue, frame, &(cl_uint){0}, sizeof(cl_uint), 0, BYTES, 0, NULL, NULL), "clearing it");
    return frame;
}

static void set_up(void)
{
    static char text[4096];
    static const char *source = text, *names[STAGES] = {"levels", "despeckle", "blur", "edges"};
    cl_platform_id platform;
    cl_device_id device;
    check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    check(!fread(text, 1, sizeof text - 1, open_file("camera.cl", "r")), "reading camera.cl");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    check(clBuildProgram(program, 0, NULL, "-I .", NULL, NULL), "the build");
    for (int stage = 0; stage < STAGES; stage++)
        kernels[stage] = clCreateKernel(program, names[stage], NULL);
    for (int stage = 0; stage < STAGES - 1; stage++)
        between[stage] = black_frame();
}

static void map(slot *s)
{
    cl_map_flags whole = CL_MAP_WRITE_INVALIDATE_REGION;
    s->mapped_in = clEnqueueMapBuffer(queue, s->in, CL_FALSE, whole, 0, BYTES, 0, NULL, NULL, &error);
    check(error, "mapping the input");
    s->mapped_out = clEnqueueMapBuffer(queue, s->out, CL_FALSE, CL_MAP_READ, 0, BYTES, 0, NULL, &s->done, &error);
    check(error, "mapping the output");
}

static void await(slot *s)
{
    check(clWaitForEvents(1, &s->done), "a frame");
    clReleaseEvent(s->done);
}

static void start(slot *s)
{
    const size_t all = BYTES, corner[] = {1, 1}, inside[] = {WIDTH - 2, HEIGHT - 2};
    check(clEnqueueUnmapMemObject(queue, s->in, s->mapped_in, 0, NULL, NULL), "unmapping the input");
    check(clEnqueueUnmapMemObject(queue, s->out, s->mapped_out, 0, NULL, NULL), "unmapping the output");
    for (int stage = 0; stage < STAGES; stage++) {
        cl_kernel kernel = kernels[stage];
        clSetKernelArg(kernel, 0, sizeof(cl_mem), stage == 0 ? &s->in : &between[stage - 1]);
        clSetKernelArg(kernel, 1, sizeof(cl_mem), stage == STAGES - 1 ? &s->out : &between[stage]);
        check(stage == 0 ? clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &all, NULL, 0, NULL, NULL)
                         : clEnqueueNDRangeKernel(queue, kernel, 2, corner, inside, NULL, 0, NULL, NULL),
              "a launch");
    }
    map(s);
    clFlush(queue);
}

static void finish(slot *s, FILE *output)
{
    await(s);
    check(fwrite(s->mapped_out, BYTES, 1, output) != 1, "writing a frame");
    report_if_asked();
}

/* A read ends with the frame, so after a short one the next starts in step. */
static int read_frame(slot *s, FILE *input)
{
    size_t size;
    while ((size = fread(s->mapped_in, 1, BYTES, input)) && size < BYTES)
        fprintf(stderr, "skipped a frame of %u bytes\n", (unsigned)size);
    return size != 0;
}

static long long microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

int main(int argc, char **argv)
{
    FILE *input = open_file(argc > 2 ? argv[1] : "/dev/stream", "rb");
    FILE *output = open_file(argc > 2 ? argv[2] : "/dev/stream", "wb");
    set_up();
    slot slots[2];
    for (slot *s = slots; s < slots + 2; s++) {
        *s = (slot){.in = black_frame(), .out = black_frame()};
        map(s);
        await(s);
    }

    slot *running = NULL;
    long long began = microseconds();
    unsigned frames = 0;
    for (slot *s = slots; read_frame(s, input); s = &slots[++frames % 2]) {
        start(s);
        if (running)
            finish(running, output);
        running = s;
    }
    if (running)
        finish(running, output);
    printf("%u frames in %lld us\n", frames, microseconds() - began);
    return fclose(output) != 0;
}
