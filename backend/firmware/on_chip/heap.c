/* The heap grows up and the stack down, so either can have the memory that the other leaves. */
#include <unistd.h>

#include "ocl_on_chip.h"

#define GUARD_WORDS 256 /* after the heap, for a stack that has come this far to spoil */
#define GUARD 0x6f636c21

extern char ocl_heap_start[], ocl_heap_limit[];

static char *end;

static volatile uint32_t *guard(void)
{
    return (uint32_t *)ocl_aligned((uint32_t)end);
}

static void end_at(char *address)
{
    end = address;
    for (int i = 0; i < GUARD_WORDS; i++)
        guard()[i] = GUARD;
}

void ocl_start_heap(void)
{
    end_at(ocl_heap_start);
}

int ocl_stack_met_heap(void)
{
    for (int i = 0; i < GUARD_WORDS; i++)
        if (guard()[i] != GUARD)
            return 1;
    return (char *)__builtin_frame_address(0) < end;
}

void *sbrk(ptrdiff_t more)
{
    char *old = end, *stack = (char *)__builtin_frame_address(0) - 16 * OCL_PAGE_BYTES;
    if (ocl_stack_met_heap() || more < ocl_heap_start - end || more > ocl_heap_limit - end || more > stack - end)
        return (void *)-1;
    end_at(end + more);
    return old;
}
