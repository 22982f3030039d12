/* Follows a failed kernel's output from buffer to buffer, so that the program cannot take it for a result.
 *
 * The rules are those of the driver on a PC. Until a kernel fails, the list of marks is empty and they cost nothing.
 */
#include <stdio.h>

#include "ocl_on_chip.h"

typedef struct {
    unsigned marks;
    ocl_knowledge knowledge;
} ocl_failure;

typedef struct ocl_mark {
    struct ocl_mark *next;
    ocl_failure *failure;
    ocl_span span;
} mark;

mark *ocl_marks;

static void *allocate(size_t size)
{
    void *memory = calloc(1, size);
    if (!memory) {
        fputs("oclfpga: there is no memory left to note a kernel's failure\n", stderr);
        abort();
    }
    return memory;
}

static int touches(const mark *each, ocl_span span)
{
    return each->span.start < span.end && span.start < each->span.end && span.start != span.end;
}

static void add(ocl_failure *failure, ocl_span span)
{
    for (mark *each = ocl_marks; each; each = each->next)
        if (each->failure == failure && each->span.start <= span.start && span.end <= each->span.end)
            return;
    if (span.start != span.end) {
        mark *new = allocate(sizeof *new);
        *new = (mark){ocl_marks, failure, span};
        ocl_marks = new;
        failure->marks++;
    }
}

void ocl_fail(ocl_span span)
{
    add(allocate(sizeof(ocl_failure)), span);
}

int ocl_is_marked(ocl_span span, ocl_knowledge at_most)
{
    for (mark *each = ocl_marks; each; each = each->next)
        if (touches(each, span) && each->failure->knowledge <= at_most)
            return 1;
    return 0;
}

void ocl_pass_marks(ocl_span from, ocl_span to, ocl_knowledge at_most)
{
    for (mark *each = ocl_marks; each; each = each->next)
        if (touches(each, from) && each->failure->knowledge <= at_most)
            add(each->failure, to);
}

void ocl_tell(ocl_span span, ocl_knowledge knowledge)
{
    for (mark *each = ocl_marks; each; each = each->next)
        if (touches(each, span) && each->failure->knowledge < knowledge)
            each->failure->knowledge = knowledge;
}

void ocl_unmark(ocl_span span, ocl_knowledge at_least)
{
    for (mark **link = &ocl_marks, *each; (each = *link);) {
        if (!touches(each, span) || each->failure->knowledge < at_least) {
            link = &each->next;
            continue;
        }
        *link = each->next;
        if (each->span.start < span.start)
            add(each->failure, (ocl_span){each->span.start, span.start});
        if (span.end < each->span.end)
            add(each->failure, (ocl_span){span.end, each->span.end});
        if (!--each->failure->marks)
            free(each->failure);
        free(each);
    }
}
