/* One launch from start to end, on the host core. */
#include "ocl_firmware.h"

uint64_t ocl_cycles(void)
{
    uint32_t high, low;
    do {
        high = OCL_CYCLES_HIGH_NOW;
        low = OCL_CYCLES_LOW_NOW;
    } while (high != OCL_CYCLES_HIGH_NOW);
    return (uint64_t)high << 32 | low;
}

#ifndef OCL_ON_CHIP /* which has no ring */
void ocl_plan_upcoming(ocl_upcoming *upcoming)
{
    if (OCL_COUNTER(OCL_SUBMITTED) == upcoming->number)
        return;
    ocl_command *command = (ocl_command *)ocl_ring_slot(upcoming->number);
    ocl_global_fence();
    if (command->is_ahead) { /* and so needs no code that the host core has yet to see */
        upcoming->groups = ocl_plan(command);
        ocl_global_fence();
    }
}
#endif

uint32_t ocl_launch(ocl_command *command, volatile ocl_status *status, ocl_upcoming *upcoming)
{
    uint64_t start = ocl_cycles();

    uint32_t groups = upcoming->groups;
    if (groups) {
        upcoming->groups = 0;
    } else {
        /* A few line fills cost far less than reading the command word by word, so it goes through an emptied cache. */
        ocl_global_fence();
        if (command->write_floor) {
            ocl_restart_cores(command->write_floor);
            start = ocl_cycles(); /* that was the end of loading a program */
        }
        groups = ocl_plan(command);
        ocl_global_fence();
    }

    ocl_fault fault = {OCL_FAULT_TRAP, OCL_TRAP_TOO_MANY_GROUPS, 0};
    if (groups)
        fault = ocl_dispatch(command, groups, upcoming);
    if (fault.cause == OCL_FAULT_MISALIGNED && fault.address - OCL_IO_BASE < OCL_PAGE_BYTES && fault.address % 4 == 1)
        fault = (ocl_fault){OCL_FAULT_TRAP, (fault.address - OCL_IO_BASE) / 4, fault.pc};

    status->end = ocl_cycles();
    status->start = start;
    status->fault.cause = fault.cause;
    status->fault.address = fault.address;
    status->fault.pc = fault.pc;
    return fault.cause;
}
