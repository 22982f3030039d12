/* Queues three launches of roomy.cl before the first starts, and prints what they leave. */
#include <CL/cl.h>
#include <stdio.h>

int main(void)
{
    static char text[1000];
    static cl_uint data[256];
    const size_t items = 256, group = 64;
    cl_device_id device;
    fread(text, 1, sizeof text - 1, fopen("roomy.cl", "r"));
    clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &(const char *){text}, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "roomy", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof data, data, NULL);
    cl_event gate = clCreateUserEvent(context, NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    clSetKernelArg(kernel, 1, group * sizeof(cl_uint), NULL);
    for (int launch = 0; launch < 3; launch++)
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 1, &gate, NULL);
    clSetUserEventStatus(gate, CL_COMPLETE);
    clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, sizeof data, 0, NULL, NULL, NULL);
    for (size_t i = 0; i < items; i++)
        printf("%u\n", (unsigned)data[i]);
}
