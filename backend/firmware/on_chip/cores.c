/* Runs the dispatcher beside the program. The host core has no interrupts, so the two take turns, each on its own
 * stack: the dispatcher steps aside when it would sleep, and goes on when the program next calls the library. */
#include "ocl_on_chip.h"

/* A kernel can write the program's data and stack. So this and the dispatcher's frames go below the write floor, in
 * what the console leaves of its last page. */
typedef struct {
    ocl_command command;
    ocl_status status;
    ocl_upcoming planned;
    uint32_t resting_stack; /* of whichever of the two is not running */
    int is_under_way, may_sleep;
} shelter;

static shelter *const own = (shelter *)(OCL_PROGRAM_BASE - OCL_SLOT_BYTES);
_Static_assert(sizeof(shelter) <= OCL_SLOT_BYTES, "it ends below the kernels");

uint32_t ocl_ended_jobs[OCL_CORES] __attribute__((aligned(OCL_ALIGNMENT)));

/* switch.S. Each saves the caller's registers on its stack, and leaves that stack's address in `resting`. */
void ocl_start_stack(uint32_t *resting, uint32_t top, void (*function)(void));
void ocl_switch_stacks(uint32_t *resting);

void ocl_yield(void)
{
    ocl_switch_stacks(&own->resting_stack);
}

int ocl_may_sleep(void)
{
    return own->may_sleep;
}

void ocl_note_events(uint32_t events)
{
    if (events & OCL_EVENT_DOORBELL)
        own->may_sleep = 0; /* it may be what the program waits for */
    for (uint32_t core = 0; core < OCL_CORES; core++)
        if (events >> core & 1)
            *(volatile uint32_t *)ocl_uncached(&ocl_ended_jobs[core]) = 0;
}

void ocl_start_cores(uint32_t write_floor)
{
    own->is_under_way = 0;
    ocl_restart_cores(write_floor);
}

/* There is nothing to do: each command is planned as it is enqueued. */
void ocl_plan_upcoming(ocl_upcoming *upcoming)
{
    (void)upcoming;
}

static void run_launch(void)
{
    ocl_global_fence();
    ocl_launch(&own->command, &own->status, &own->planned);
    own->is_under_way = 0;
    ocl_yield();
}

void ocl_start_launch(const ocl_command *command, uint32_t groups)
{
    memset(ocl_ended_jobs, 0, sizeof ocl_ended_jobs); /* a fault leaves some set */
    own->command = *command;
    own->planned.groups = groups;
    own->is_under_way = 1;
    own->may_sleep = 0;
    ocl_start_stack(&own->resting_stack, (uint32_t)own, run_launch);
}

const ocl_status *ocl_launch_outcome(void)
{
    return own->is_under_way ? NULL : &own->status;
}

void ocl_serve_cores(int may_sleep)
{
    own->may_sleep = may_sleep;
    if (own->is_under_way)
        ocl_yield();
    else if (may_sleep)
        ocl_wait_for_doorbell();
}
