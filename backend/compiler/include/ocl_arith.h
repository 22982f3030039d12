/* What generated code needs of C so that nothing OpenCL defines is undefined here. */
#ifndef OCL_ARITH_H
#define OCL_ARITH_H

#include "ocl_device.h"

#define OCL_REGION static __attribute__((noinline)) /* small functions compile faster */
#define OCL_PRAGMA(text) _Pragma(#text)
#define OCL_UNROLL(count) OCL_PRAGMA(GCC unroll count)

#define ocl_rarely(condition) __builtin_expect(condition, 0)
#define ocl_afresh(number) ({ unsigned ocl_hidden = (number); __asm__ volatile("" : "+r"(ocl_hidden)); ocl_hidden; })

#if OCL_HAS_FMA
#define ocl_mad(a, b, c) __builtin_fmaf(a, b, c)
#else
#define ocl_mad(a, b, c) ((a) * (b) + (c))
#endif

OCL_INLINE int ocl_high_product(int a, int b) { return (int64_t)a * b >> 32; }
OCL_INLINE unsigned ocl_unsigned_high_product(unsigned a, unsigned b) { return (uint64_t)a * b >> 32; }

OCL_INLINE int ocl_dot(int sum, unsigned a, unsigned b)
{
    for (int shift = 0; shift < 32; shift += 8)
        sum += (int8_t)(a >> shift) * (int8_t)(b >> shift);
    return sum;
}

/* Division by zero, and the one that overflows, have unspecified results and must not trap. */
#define OCL_DIVISION(name, type, least)                                               \
    OCL_INLINE type ocl_divisor_##name(type a, type b)                                \
    {                                                                                 \
        return b + (b == 0) + 2 * (((least) != 0) & (b == (type)-1) & (a == (least))); \
    }                                                                                 \
    OCL_INLINE type ocl_quotient_##name(type a, type b) { return a / ocl_divisor_##name(a, b); } \
    OCL_INLINE type ocl_remainder_##name(type a, type b) { return a % ocl_divisor_##name(a, b); }
OCL_DIVISION(int, int, -0x7fffffff - 1)
OCL_DIVISION(uint, unsigned, 0)
OCL_DIVISION(long, int64_t, -0x7fffffffffffffffll - 1)
OCL_DIVISION(ulong, uint64_t, 0)

/* Out of range the result is some number, but the compiler must not assume that it never happens. */
#define ocl_truncate(type, value)       \
    ({                                  \
        type ocl_whole = (type)(value); \
        __asm__("" : "+r"(ocl_whole));  \
        ocl_whole;                      \
    })

#define OCL_BIT_CAST(name, from, to) \
    OCL_INLINE to name(from value) { return (union { from in; to out; }){value}.out; }
OCL_BIT_CAST(ocl_float_of_bits, unsigned, float)
OCL_BIT_CAST(ocl_bits_of_float, float, unsigned)
OCL_BIT_CAST(ocl_double_of_bits, uint64_t, double)
OCL_BIT_CAST(ocl_bits_of_double, double, uint64_t)

/* Most addresses that might be misaligned are not, so they are tested. The slow way goes byte by byte, and is
 * volatile so that the C compiler does not merge the two ways into it. */
#define OCL_IS_MISALIGNED(p) ocl_rarely((unsigned)(p) % (sizeof *(p) < 4 ? sizeof *(p) : 4) != 0)
#define OCL_BYTEWISE(p) (((volatile struct __attribute__((packed)) { __typeof__(*(p)) value; } *)(p))->value)
#define ocl_load_unaligned(p)                                                \
    ({                                                                       \
        __auto_type ocl_source = (p);                                        \
        OCL_IS_MISALIGNED(ocl_source) ? OCL_BYTEWISE(ocl_source) : *ocl_source; \
    })
#define ocl_store_unaligned(p, new)                  \
    ({                                               \
        __auto_type ocl_target = (p);                \
        __typeof__(*ocl_target) ocl_value = (new);   \
        if (OCL_IS_MISALIGNED(ocl_target))           \
            OCL_BYTEWISE(ocl_target) = ocl_value;    \
        else                                         \
            *ocl_target = ocl_value;                 \
    })
#define ocl_past_cache(p) ((__typeof__(&*(p)))ocl_uncached(p))
#define ocl_fill(to, byte, size) __builtin_memset((uint8_t *)(to), byte, size)

/* Not memcpy, so that a fault has the kernel's line. The two objects are the same, or do not overlap. */
#define ocl_copy(to, from, size)                                                           \
    do {                                                                                   \
        uint8_t *ocl_to = (uint8_t *)(to), *ocl_from = (uint8_t *)(from);                  \
        unsigned ocl_words = ((unsigned)ocl_to | (unsigned)ocl_from) % 4 ? 0 : (size) / 4; \
        OCL_UNROLL(4)                                                                      \
        for (unsigned ocl_at = 0; ocl_at < ocl_words; ocl_at++)                            \
            ((unsigned *)ocl_to)[ocl_at] = ((unsigned *)ocl_from)[ocl_at];                 \
        OCL_UNROLL(1)                                                                      \
        for (unsigned ocl_at = 4 * ocl_words; ocl_at < (size); ocl_at++)                   \
            ocl_to[ocl_at] = ocl_from[ocl_at];                                             \
    } while (0)

/* The compiler keeps the plain accesses on their own side of a volatile one, as the hardware does. */
#define OCL_READ(object) ({ OCL_COMPILER_BARRIER(); __auto_type ocl_read = (object); OCL_COMPILER_BARRIER(); ocl_read; })
#define OCL_WRITE(store) ({ OCL_COMPILER_BARRIER(); store; OCL_COMPILER_BARRIER(); })
#define ocl_read_volatile(p) OCL_READ(*(volatile __typeof__(*(p)) *)(p))
#define ocl_write_volatile(p, new) OCL_BETWEEN_ATOMICS(p, OCL_WRITE(*(volatile __typeof__(*(p)) *)(p) = (new)))
#define ocl_read_volatile_unaligned(p) OCL_READ(ocl_load_unaligned(p))
#define ocl_write_volatile_unaligned(p, new) OCL_BETWEEN_ATOMICS(p, OCL_WRITE(ocl_store_unaligned(p, new)))

/* One core runs a whole group, so a local atomic is a plain load and store. */
#define OCL_LOCAL_ATOMIC(name, new)                                  \
    OCL_INLINE unsigned ocl_local_atomic_##name(void *p, unsigned v) \
    {                                                                \
        unsigned old = *(unsigned *)p;                               \
        *(unsigned *)p = (new);                                      \
        return old;                                                  \
    }
OCL_LOCAL_ATOMIC(add, old + v)
OCL_LOCAL_ATOMIC(xchg, v)
OCL_LOCAL_ATOMIC(and, old & v)
OCL_LOCAL_ATOMIC(or, old | v)
OCL_LOCAL_ATOMIC(xor, old ^ v)
OCL_LOCAL_ATOMIC(min, (int)old < (int)v ? old : v)
OCL_LOCAL_ATOMIC(max, (int)old > (int)v ? old : v)
OCL_LOCAL_ATOMIC(umin, old < v ? old : v)
OCL_LOCAL_ATOMIC(umax, old > v ? old : v)

OCL_INLINE unsigned ocl_local_atomic_cmpxchg(void *p, unsigned expected, unsigned v)
{
    return *(unsigned *)p == expected ? ocl_local_atomic_xchg(p, v) : *(unsigned *)p;
}

/* Where a core is in a launch. */
typedef struct {
    const ocl_range *range;
    uint8_t *arguments, *state;
    unsigned id[3];
    unsigned origin[3]; /* the global id of the group's first work-item */
    unsigned extent[3]; /* the local size, or what the range leaves of a tile */
} ocl_place;

OCL_INLINE void ocl_move_along(ocl_place *at, int axis, unsigned id)
{
    unsigned size = at->range->local_size[axis], start = id * size, left = at->range->global_size[axis] - start;
    at->id[axis] = id;
    at->origin[axis] = at->range->global_offset[axis] + start;
    at->extent[axis] = left < size ? left : size;
}

static __attribute__((noinline, unused)) void ocl_move_to(ocl_place *at, unsigned number)
{
    for (int axis = 0; axis < 3; axis++) {
        unsigned groups = at->range->num_groups[axis], rest = number < groups ? 0 : number / groups;
        ocl_move_along(at, axis, number - rest * groups);
        number = rest;
    }
}

/* Steps to the group with this number, which follows the present one. */
OCL_INLINE void ocl_move_on(ocl_place *at, unsigned number)
{
    if (at->id[0] + 1 < at->range->num_groups[0])
        ocl_move_along(at, 0, at->id[0] + 1);
    else
        ocl_move_to(at, number);
}

/* The same two for tiles that are numbered down one column and up the next, which starts with rows that are cached.
 * Narrow tiles go two abreast if they can, which halves the passes over those rows. */
static __attribute__((noinline, unused)) void ocl_move_to_in_columns(ocl_place *at, unsigned number, int is_narrow)
{
    const uint32_t *groups = at->range->num_groups;
    unsigned is_paired = is_narrow && groups[0] % 2 == 0, columns = groups[0] >> is_paired;
    unsigned column = (number >> is_paired) / groups[1], step = (number >> is_paired) - column * groups[1];
    unsigned plane = column < columns ? 0 : column / columns, across = column - plane * columns;
    ocl_move_along(at, 0, across << is_paired | (number & is_paired));
    ocl_move_along(at, 1, across % 2 ? groups[1] - 1 - step : step);
    ocl_move_along(at, 2, plane);
}

OCL_INLINE void ocl_move_on_in_columns(ocl_place *at, unsigned number, int is_narrow)
{
    unsigned row = at->id[1] + (at->id[0] % 2 ? -1 : 1);
    if (!is_narrow && row < at->range->num_groups[1])
        ocl_move_along(at, 1, row);
    else
        ocl_move_to_in_columns(at, number, is_narrow);
}

#endif
