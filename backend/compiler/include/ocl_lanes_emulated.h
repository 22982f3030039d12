/* The functions of ocl_lanes.h in plain C, for a core that has no vector instructions. */
#ifndef OCL_LANES_EMULATED_H
#define OCL_LANES_EMULATED_H

#include "ocl_math.h"

/* Every type of vector is its bits, and a mask has 0 or 1 in each element. */
typedef union { unsigned u; int s; float f; } ocl_element;
typedef struct { ocl_element at[32]; } ocl_ints, ocl_uints, ocl_floats, ocl_mask, ocl_vector;

#define ocl_ints_undefined() ((ocl_vector){0})
#define ocl_uints_undefined ocl_ints_undefined
#define ocl_floats_undefined ocl_ints_undefined
#define ocl_mask_undefined ocl_ints_undefined
#define ocl_vafter(value, earlier) (value)
#define ocl_keep_branch() ((void)0)
#define ocl_vas_int(vector) (vector)
#define ocl_vas_uint(vector) (vector)
#define ocl_vas_float(vector) (vector)

/* A vector is never empty. With the test last, the C compiler need not rotate each of a kernel's hundreds of loops. */
#define OCL_EACH_ELEMENT(statement) \
    unsigned i = 0;                 \
    OCL_UNROLL(1)                   \
    do {                            \
        statement;                  \
    } while (++i < n)

/* Out of line, so that the C compiler sees each loop once. */
#define OCL_LANEWISE static __attribute__((noinline, overloadable, unused)) ocl_vector
#define OCL_FOR_EACH(to, formula)                      \
    {                                                  \
        ocl_vector result;                             \
        OCL_EACH_ELEMENT(result.at[i].to = (formula)); \
        return result;                                 \
    }
#define OCL_NULLARY(name, formula) OCL_LANEWISE ocl_v##name(unsigned n) OCL_FOR_EACH(u, formula)
#define OCL_UNARY(name, to, from, formula) \
    OCL_LANEWISE ocl_v##name(ocl_vector a, unsigned n) OCL_FOR_EACH(to, ({ __auto_type x = a.at[i].from; formula; }))
#define OCL_BINARY(name, to, from, formula)                                                             \
    OCL_LANEWISE ocl_v##name(ocl_vector a, ocl_vector b, unsigned n)                                    \
        OCL_FOR_EACH(to, ({ __auto_type x = a.at[i].from; __auto_type y = b.at[i].from; formula; }))    \
    OCL_LANEWISE ocl_v##name(ocl_vector a, __typeof__(a.at[0].from) y, unsigned n)                      \
        OCL_FOR_EACH(to, ({ __auto_type x = a.at[i].from; formula; }))
#define OCL_FUSED(name, product_sign, addend_sign)                                                      \
    OCL_LANEWISE ocl_v##name(ocl_vector c, ocl_vector a, ocl_vector b, unsigned n)                      \
        OCL_FOR_EACH(f, __builtin_fmaf(product_sign a.at[i].f, b.at[i].f, addend_sign c.at[i].f))       \
    OCL_LANEWISE ocl_v##name(ocl_vector c, float a, ocl_vector b, unsigned n)                           \
        OCL_FOR_EACH(f, __builtin_fmaf(product_sign a, b.at[i].f, addend_sign c.at[i].f))
#define OCL_COMPARISON(signed_name, float_name, relation) \
    OCL_BINARY(signed_name, u, s, x relation y)           \
    OCL_BINARY(signed_name##u, u, u, x relation y)        \
    OCL_BINARY(float_name, u, f, x relation y)

OCL_NULLARY(id, i)
OCL_NULLARY(mset, 1)
OCL_NULLARY(mclr, 0)
OCL_LANEWISE ocl_vsplat_int(int x, unsigned n) OCL_FOR_EACH(s, x)
OCL_LANEWISE ocl_vsplat_uint(unsigned x, unsigned n) OCL_FOR_EACH(u, x)
OCL_LANEWISE ocl_vsplat_float(float x, unsigned n) OCL_FOR_EACH(f, x)
OCL_LANEWISE ocl_vmerge(ocl_vector a, ocl_vector b, ocl_mask mask, unsigned n)
    OCL_FOR_EACH(u, mask.at[i].u ? b.at[i].u : a.at[i].u)
OCL_LANEWISE ocl_vmerge(ocl_vector a, unsigned b, ocl_mask mask, unsigned n) OCL_FOR_EACH(u, mask.at[i].u ? b : a.at[i].u)
OCL_LANEWISE ocl_vfmerge(ocl_vector a, float b, ocl_mask mask, unsigned n) OCL_FOR_EACH(f, mask.at[i].u ? b : a.at[i].f)

OCL_BINARY(add, u, u, x + y)
OCL_BINARY(sub, u, u, x - y)
OCL_BINARY(rsub, u, u, y - x)
OCL_BINARY(mul, u, u, x * y)
OCL_BINARY(mulh, s, s, (int64_t)x * y >> 32)
OCL_BINARY(mulhu, u, u, (uint64_t)x * y >> 32)
OCL_LANEWISE ocl_vmacc(ocl_vector c, ocl_vector a, ocl_vector b, unsigned n) OCL_FOR_EACH(u, c.at[i].u + a.at[i].u * b.at[i].u)
OCL_LANEWISE ocl_vmacc(ocl_vector c, unsigned a, ocl_vector b, unsigned n) OCL_FOR_EACH(u, c.at[i].u + a * b.at[i].u)
OCL_LANEWISE ocl_vqdot(ocl_vector c, ocl_vector a, ocl_vector b, unsigned n) OCL_FOR_EACH(s, ocl_dot(c.at[i].s, a.at[i].u, b.at[i].u))
OCL_LANEWISE ocl_vqdot(ocl_vector c, ocl_vector a, unsigned b, unsigned n) OCL_FOR_EACH(s, ocl_dot(c.at[i].s, a.at[i].u, b))
OCL_BINARY(and, u, u, x & y)
OCL_BINARY(or, u, u, x | y)
OCL_BINARY(xor, u, u, x ^ y)
OCL_BINARY(sll, u, u, x << (y & 31))
OCL_BINARY(srl, u, u, x >> (y & 31))
OCL_BINARY(sra, s, s, x >> (y & 31))
OCL_UNARY(sext_byte, s, u, (int8_t)x)
OCL_BINARY(min, s, s, x < y ? x : y)
OCL_BINARY(minu, u, u, x < y ? x : y)
OCL_BINARY(max, s, s, x < y ? y : x)
OCL_BINARY(maxu, u, u, x < y ? y : x)

OCL_COMPARISON(mseq, mfeq, ==)
OCL_COMPARISON(msne, mfne, !=)
OCL_COMPARISON(mslt, mflt, <)
OCL_COMPARISON(msle, mfle, <=)
OCL_COMPARISON(msgt, mfgt, >)
OCL_COMPARISON(msge, mfge, >=)
OCL_BINARY(mand, u, u, x & y)
#define ocl_vwithin(compare, mask, a, b, n) ocl_vmand(mask, ocl_v##compare(a, b, n), n)
OCL_BINARY(mandn, u, u, x & !y)
OCL_BINARY(mor, u, u, x | y)
OCL_BINARY(mxor, u, u, x != y)
OCL_BINARY(mxnor, u, u, x == y)
OCL_UNARY(mnot, u, u, !x)

OCL_BINARY(fadd, f, f, x + y)
OCL_BINARY(fsub, f, f, x - y)
OCL_BINARY(frsub, f, f, y - x)
OCL_BINARY(fmul, f, f, x * y)
OCL_BINARY(fmin, f, f, ocl_fminf(x, y))
OCL_BINARY(fmax, f, f, ocl_fmaxf(x, y))
OCL_BINARY(fsgnj, f, f, __builtin_copysignf(x, y))
OCL_BINARY(fsgnjx, f, f, ocl_xor_sign(x, y))
OCL_FUSED(fmacc, +, +)
OCL_FUSED(fmsac, +, -)
OCL_FUSED(fnmsac, -, +)
OCL_FUSED(fnmacc, -, -)
OCL_UNARY(fneg, f, f, -x)
OCL_UNARY(fabs, f, f, __builtin_fabsf(x))
OCL_UNARY(fcvt_f_x, f, s, x)
OCL_UNARY(fcvt_f_xu, f, u, x)
OCL_UNARY(fcvt_rtz_x, s, f, ocl_truncate(int, x))
OCL_UNARY(fcvt_rtz_xu, u, f, ocl_truncate(unsigned, x))

static __attribute__((noinline, unused)) _Bool ocl_vany(ocl_mask mask, unsigned n)
{
    unsigned any = 0;
    for (unsigned i = 0; i < n; i++)
        any |= mask.at[i].u;
    return any;
}

/* Accesses stay in line, so that a fault has the kernel's own line. */
#define OCL_LOAD(name, type, apart_parameter, offset)                                                     \
    OCL_INLINE ocl_vector ocl_vload##name(ocl_mask mask, const void *p, apart_parameter unsigned n)       \
        OCL_FOR_EACH(u, mask.at[i].u ? *(const type *)((const char *)p + (offset)) : 0)
#define OCL_STORE(name, type, apart_parameter, offset)                                                    \
    OCL_INLINE void ocl_vstore##name(ocl_mask mask, void *p, apart_parameter ocl_vector v, unsigned n)    \
    {                                                                                                     \
        OCL_EACH_ELEMENT(if (mask.at[i].u) *(type *)((char *)p + (offset)) = v.at[i].u);                  \
    }
#define OCL_STRIDE int apart,
#define OCL_OFFSETS ocl_uints offsets,
#define OCL_IN_EVERY_FORM(define, suffix, type)                  \
    define(_##suffix, type, , i * sizeof(type))                  \
    define(_strided_##suffix, type, OCL_STRIDE, i * apart)       \
    define(_indexed_##suffix, type, OCL_OFFSETS, offsets.at[i].u)

OCL_IN_EVERY_FORM(OCL_LOAD, 8, uint8_t)
OCL_IN_EVERY_FORM(OCL_LOAD, 16, int16_t)
OCL_IN_EVERY_FORM(OCL_LOAD, 32, unsigned)
OCL_IN_EVERY_FORM(OCL_STORE, 8, uint8_t)
OCL_IN_EVERY_FORM(OCL_STORE, 16, uint16_t)
OCL_IN_EVERY_FORM(OCL_STORE, 32, unsigned)

/* The lanes fault at a sum for external memory, as this does at address 0. */
OCL_INLINE void ocl_vadd_to_local(ocl_mask mask, void *p, ocl_uints offsets, ocl_vector v, unsigned n)
{
    OCL_EACH_ELEMENT(if (mask.at[i].u) {
        int address = (unsigned)p + offsets.at[i].u;
        *(unsigned *)(address < 0 ? 0 : address) += v.at[i].u;
    });
}

#endif
