/* How the resident firmware's parts call each other. */
#pragma once

#include "ocl_command.h"

typedef struct {
    uint32_t word, first, count;
} ocl_job;

#define OCL_REGISTER(offset) (*(volatile uint32_t *)(OCL_IO_BASE + (offset)))
#define OCL_SLOT(core, offset) OCL_REGISTER(OCL_SLOT_BASE + (core) * OCL_SLOT_STRIDE + (offset))

#include "ocl_jobs.h"

/* stack.S. A kernel could write over anything that the firmware left in the scratchpad, so it leaves nothing there:
 * `word` and `core` stay in two registers that C never uses, and the kernel returns to a fresh idle stack. */
typedef struct {
    uint32_t word, core, stack_top;
    ocl_entry *entry;
} ocl_kernel_call;

_Noreturn void ocl_enter_kernel(const ocl_range *range, const void *arguments, void *state, uint32_t first,
                                uint32_t count, const ocl_kernel_call *call);
void ocl_call_on_stack(void *argument, void (*function)(void *), uint32_t top);

/* serve.c, or the on-chip library's start-up */
_Noreturn void ocl_host_main(void);

/* plan.c: completes the command, and gives the number of work-groups, or 0 if that does not fit in 32 bits. */
uint32_t ocl_plan(ocl_command *command);

/* The ring's next command, which the host core plans while the device cores run the one before it. */
typedef struct {
    uint32_t number;
    uint32_t groups; /* not 0 once it has been planned */
} ocl_upcoming;

#define OCL_COUNTER(address) (*(volatile uint32_t *)ocl_uncached((void *)(address)))

OCL_INLINE char *ocl_ring_slot(uint32_t number)
{
    return (char *)OCL_RING + number % OCL_RING_SLOTS * OCL_SLOT_BYTES;
}

/* launch.c: carries out a command, and gives its fault's cause or 0. The results are then in external memory.
 * The `groups` of `upcoming` are first this command's, and then the next one's. */
uint32_t ocl_launch(ocl_command *command, volatile ocl_status *status, ocl_upcoming *upcoming);
void ocl_plan_upcoming(ocl_upcoming *upcoming);
uint64_t ocl_cycles(void);

/* dispatch.c, or QEMU's one_cpu.c */
void ocl_restart_cores(uint32_t write_floor);
ocl_fault ocl_dispatch(const ocl_command *command, uint32_t groups, ocl_upcoming *upcoming);
void ocl_wait_for_doorbell(void);
void ocl_interrupt(void);
_Noreturn void ocl_kernel_returned(uint32_t word, uint32_t core);

/* job.c */
_Noreturn void ocl_run_job(uint32_t word, uint32_t core, uint32_t first, uint32_t count);
