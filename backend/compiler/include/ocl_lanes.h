/* How generated code reaches the vector lanes: RISC-V's vector instructions, under their own names.
 *
 * A vector has 32 elements of 32 bits. `n` says how many are in use. Where an instruction has a form with a scalar,
 * its function takes one. Without the instructions, as on `emu`, the same functions are plain C. */
#ifndef OCL_LANES_H
#define OCL_LANES_H

#ifndef __riscv_vector
#include "ocl_lanes_emulated.h"
#else

typedef __rvv_int32m1_t ocl_ints;
typedef __rvv_uint32m1_t ocl_uints;
typedef __rvv_float32m1_t ocl_floats;
typedef __rvv_bool32_t ocl_mask;

/* Names one of clang's built-in functions. <riscv_vector.h> would name them all, which takes as long as a small build. */
#define OCL_ALIAS(result, name, builtin, ...) \
    static inline __attribute__((overloadable, clang_builtin_alias(__builtin_rvv_##builtin))) result name(__VA_ARGS__);
#define OCL_INSTRUCTION(result, name, form, ...) OCL_ALIAS(result, ocl_v##name, v##name##_##form, __VA_ARGS__, unsigned n)

/* These apply `declare` to a type of vector, its element, and the two forms of an instruction for them. */
#define OCL_INTS(declare, name) declare(name, ocl_ints, int, vv, vx)
#define OCL_UINTS(declare, name) declare(name, ocl_uints, unsigned, vv, vx)
#define OCL_FLOATS(declare, name) declare(name, ocl_floats, float, vv, vf)
#define OCL_INTEGERS(declare, name) OCL_INTS(declare, name) OCL_UINTS(declare, name)

#define OCL_REVERSED(name, type, element, with_vector, with_scalar) OCL_INSTRUCTION(type, name, with_scalar, type, element)
#define OCL_BINARY(name, type, element, with_vector, with_scalar) \
    OCL_INSTRUCTION(type, name, with_vector, type, type)          \
    OCL_INSTRUCTION(type, name, with_scalar, type, element)
#define OCL_SHIFT(name, type, element, with_vector, with_scalar) \
    OCL_INSTRUCTION(type, name, with_vector, type, ocl_uints)    \
    OCL_INSTRUCTION(type, name, with_scalar, type, unsigned)
#define OCL_FUSED(name, type, element, with_vector, with_scalar) \
    OCL_INSTRUCTION(type, name, with_vector, type, type, type)   \
    OCL_INSTRUCTION(type, name, with_scalar, type, element, type)
#define OCL_COMPARISON(name, type, element, with_vector, with_scalar)                                             \
    OCL_INSTRUCTION(ocl_mask, name, with_vector, type, type)                                                      \
    OCL_INSTRUCTION(ocl_mask, name, with_scalar, type, element)                                                   \
    OCL_ALIAS(ocl_mask, ocl_v##name##_within, v##name##_##with_vector##_mu, ocl_mask, ocl_mask, type, type, unsigned n) \
    OCL_ALIAS(ocl_mask, ocl_v##name##_within, v##name##_##with_scalar##_mu, ocl_mask, ocl_mask, type, element, unsigned n)
#define OCL_ORDERING(relation) \
    OCL_INTS(OCL_COMPARISON, ms##relation) OCL_UINTS(OCL_COMPARISON, ms##relation##u) OCL_FLOATS(OCL_COMPARISON, mf##relation)
#define OCL_LOGIC(name) OCL_INSTRUCTION(ocl_mask, name, mm, ocl_mask, ocl_mask)

OCL_INTEGERS(OCL_BINARY, add)
OCL_INTEGERS(OCL_BINARY, sub)
OCL_INTEGERS(OCL_REVERSED, rsub)
OCL_INTEGERS(OCL_BINARY, mul)
OCL_INTEGERS(OCL_FUSED, macc)
OCL_INTS(OCL_BINARY, mulh)
OCL_UINTS(OCL_BINARY, mulhu)
OCL_INTEGERS(OCL_BINARY, and)
OCL_INTEGERS(OCL_BINARY, or)
OCL_INTEGERS(OCL_BINARY, xor)
OCL_INTEGERS(OCL_SHIFT, sll)
OCL_INTS(OCL_SHIFT, sra)
OCL_UINTS(OCL_SHIFT, srl)
OCL_INTS(OCL_BINARY, min)
OCL_INTS(OCL_BINARY, max)
OCL_UINTS(OCL_BINARY, minu)
OCL_UINTS(OCL_BINARY, maxu)

OCL_FLOATS(OCL_BINARY, fadd)
OCL_FLOATS(OCL_BINARY, fsub)
OCL_FLOATS(OCL_REVERSED, frsub)
OCL_FLOATS(OCL_BINARY, fmul)
OCL_FLOATS(OCL_FUSED, fmacc)
OCL_FLOATS(OCL_FUSED, fmsac)
OCL_FLOATS(OCL_FUSED, fnmacc)
OCL_FLOATS(OCL_FUSED, fnmsac)
OCL_FLOATS(OCL_BINARY, fmin)
OCL_FLOATS(OCL_BINARY, fmax)
OCL_FLOATS(OCL_BINARY, fsgnj)
OCL_FLOATS(OCL_BINARY, fsgnjx)
OCL_INSTRUCTION(ocl_floats, fneg, v, ocl_floats)
OCL_INSTRUCTION(ocl_floats, fabs, v, ocl_floats)
OCL_INSTRUCTION(ocl_floats, fcvt_f_x, v, ocl_ints)
OCL_INSTRUCTION(ocl_floats, fcvt_f_xu, v, ocl_uints)
OCL_INSTRUCTION(ocl_ints, fcvt_rtz_x, f_v, ocl_floats)
OCL_INSTRUCTION(ocl_uints, fcvt_rtz_xu, f_v, ocl_floats)

OCL_INTEGERS(OCL_COMPARISON, mseq)
OCL_INTEGERS(OCL_COMPARISON, msne)
OCL_FLOATS(OCL_COMPARISON, mfeq)
OCL_FLOATS(OCL_COMPARISON, mfne)
OCL_ORDERING(lt)
OCL_ORDERING(le)
OCL_ORDERING(gt)
OCL_ORDERING(ge)
#define ocl_vwithin(compare, mask, a, b, n) ({ ocl_mask ocl_those = (mask); ocl_v##compare##_within(ocl_those, ocl_those, a, b, n); })

OCL_LOGIC(mand)
OCL_LOGIC(mandn)
OCL_LOGIC(mor)
OCL_LOGIC(mxor)
OCL_LOGIC(mxnor)
OCL_INSTRUCTION(ocl_mask, mnot, m, ocl_mask)
OCL_INSTRUCTION(unsigned long, cpop, m, ocl_mask)
OCL_ALIAS(ocl_mask, ocl_vmset, vmset_m, unsigned n)
OCL_ALIAS(ocl_mask, ocl_vmclr, vmclr_m, unsigned n)
OCL_ALIAS(ocl_uints, ocl_vid, vid_v, unsigned n)
#define ocl_vany(mask, n) (ocl_vcpop(mask, n) != 0)
#define ocl_mask_undefined() ocl_vmclr(32)

#define OCL_MOVES(type, name, element, merge, merge_form, splat)      \
    OCL_INSTRUCTION(type, merge, merge_form, type, element, ocl_mask) \
    OCL_ALIAS(type, ocl_vmerge, vmerge_vvm, type, type, ocl_mask, unsigned n) \
    OCL_ALIAS(type, ocl_vsplat_##name, splat, element, unsigned n)    \
    OCL_ALIAS(type, type##_undefined, vundefined, void)
OCL_MOVES(ocl_ints, int, int, merge, vxm, vmv_v_x)
OCL_MOVES(ocl_uints, uint, unsigned, merge, vxm, vmv_v_x)
OCL_MOVES(ocl_floats, float, float, fmerge, vfm, vfmv_v_f)

#define OCL_CAST(to, name, from) OCL_ALIAS(to, ocl_vas_##name, vreinterpret_v, from)
OCL_CAST(ocl_ints, int, ocl_uints)
OCL_CAST(ocl_floats, float, ocl_uints)
OCL_CAST(ocl_uints, uint, ocl_ints)
OCL_CAST(ocl_uints, uint, ocl_floats)

/* An effect that makes no code and is like no other, so the branch that holds it stays one. Clang would otherwise choose
 * between two vectors by spreading the condition over bytes, which the lanes cannot do. */
#define ocl_keep_branch() ((void)__builtin_annotation(__COUNTER__, ""))
#define ocl_vafter(value, earlier) ({ __auto_type ocl_held = (value); __asm__("" : "+vr"(ocl_held) : "vr"(earlier)); ocl_held; })

/* Each element has a 32-bit slot of its own, whatever its width. The lanes' loads fill the slot, with zeros above a byte
 * and the sign above a half, and their stores take its low end. So these casts, which RISC-V does not promise, cost no
 * instruction. They pass through a whole register of narrow elements. */
#define OCL_NARROW(bits, narrow, whole)                                  \
    OCL_ALIAS(whole, ocl_vwhole, vlmul_ext_v, narrow)                    \
    OCL_ALIAS(narrow, ocl_vpart, vlmul_trunc_v, whole)                   \
    OCL_CAST(whole, bits, ocl_uints)                                     \
    OCL_CAST(ocl_uints, uint, whole)
OCL_NARROW(8, __rvv_uint8mf4_t, __rvv_uint8m1_t)
OCL_NARROW(16, __rvv_uint16mf2_t, __rvv_uint16m1_t)
#define OCL_FROM_8(v) ocl_vas_uint(ocl_vwhole(v))
#define OCL_FROM_16(v) ocl_vas_int(ocl_vas_uint(ocl_vwhole(v)))
#define OCL_TO(bits, v) ocl_vpart(ocl_vas_##bits(v))
OCL_ALIAS(ocl_ints, ocl_vsext, vsext_vf4, __rvv_uint8mf4_t, unsigned n)
#define ocl_vsext_byte(v, n) ocl_vsext(OCL_TO(8, v), n)

/* Clang takes the words of a dot product as vectors of four times as many bytes. */
OCL_ALIAS(ocl_ints, ocl_vdot, vqdot_vv, ocl_ints, __rvv_uint8m1_t, __rvv_uint8m1_t, unsigned n)
OCL_ALIAS(ocl_ints, ocl_vdot, vqdot_vx, ocl_ints, __rvv_uint8m1_t, unsigned, unsigned n)
#define OCL_DOT_PRODUCT(type, bytes_of)                                                                        \
    OCL_INLINE __attribute__((overloadable)) ocl_ints ocl_vqdot(ocl_ints sum, ocl_uints a, type b, unsigned n) \
    {                                                                                                          \
        return ocl_vdot(sum, ocl_vas_8(a), bytes_of(b), n);                                                    \
    }
OCL_DOT_PRODUCT(ocl_uints, ocl_vas_8)
OCL_DOT_PRODUCT(unsigned, )

/* The C compiler drops a mask that is all ones. */
#define OCL_ACCESSES(bits, suffix, type, loaded, stored)                                                          \
    OCL_ALIAS(type, ocl_vload_##suffix, vle##bits##_v_m, ocl_mask, const loaded *, unsigned n)                    \
    OCL_ALIAS(type, ocl_vload_strided_##suffix, vlse##bits##_v_m, ocl_mask, const loaded *, int, unsigned n)      \
    OCL_ALIAS(type, ocl_vload_indexed_##suffix, vluxei32_v_m, ocl_mask, const loaded *, ocl_uints, unsigned n)    \
    OCL_ALIAS(void, ocl_vstore_##suffix, vse##bits##_v_m, ocl_mask, stored *, type, unsigned n)                   \
    OCL_ALIAS(void, ocl_vstore_strided_##suffix, vsse##bits##_v_m, ocl_mask, stored *, int, type, unsigned n)     \
    OCL_ALIAS(void, ocl_vstore_indexed_##suffix, vsuxei32_v_m, ocl_mask, stored *, ocl_uints, type, unsigned n)
OCL_ACCESSES(32, 32, ocl_ints, int, int)
OCL_ACCESSES(32, 32, ocl_uints, unsigned, unsigned)
OCL_ACCESSES(32, 32, ocl_floats, float, float)
OCL_ACCESSES(16, halves, __rvv_uint16mf2_t, short, unsigned short)
OCL_ACCESSES(8, bytes, __rvv_uint8mf4_t, unsigned char, unsigned char)
#define ocl_vload_16(...) OCL_FROM_16(ocl_vload_halves(__VA_ARGS__))
#define ocl_vload_8(...) OCL_FROM_8(ocl_vload_bytes(__VA_ARGS__))
#define ocl_vload_strided_16(...) OCL_FROM_16(ocl_vload_strided_halves(__VA_ARGS__))
#define ocl_vload_strided_8(...) OCL_FROM_8(ocl_vload_strided_bytes(__VA_ARGS__))
#define ocl_vload_indexed_16(...) OCL_FROM_16(ocl_vload_indexed_halves(__VA_ARGS__))
#define ocl_vload_indexed_8(...) OCL_FROM_8(ocl_vload_indexed_bytes(__VA_ARGS__))
#define ocl_vstore_16(mask, p, v, n) ocl_vstore_halves(mask, p, OCL_TO(16, v), n)
#define ocl_vstore_8(mask, p, v, n) ocl_vstore_bytes(mask, p, OCL_TO(8, v), n)
#define ocl_vstore_strided_16(mask, p, apart, v, n) ocl_vstore_strided_halves(mask, p, apart, OCL_TO(16, v), n)
#define ocl_vstore_strided_8(mask, p, apart, v, n) ocl_vstore_strided_bytes(mask, p, apart, OCL_TO(8, v), n)
#define ocl_vstore_indexed_16(mask, p, offsets, v, n) ocl_vstore_indexed_halves(mask, p, offsets, OCL_TO(16, v), n)
#define ocl_vstore_indexed_8(mask, p, offsets, v, n) ocl_vstore_indexed_bytes(mask, p, offsets, OCL_TO(8, v), n)

/* This is vamoaddei32.v, from a draft that clang no longer knows. */
#define ocl_vadd_to_local(mask, p, offsets, v, n)                                        \
    __asm__ volatile("vsetvli zero, %0, e32, m1, ta, ma\n.insn r 0x2f, 6, 0, %1, %2, %3" \
                     : : "r"(n), "vr"(v), "r"(p), "vr"(offsets), "vm"(mask) : "memory", "vl", "vtype")

#endif
#endif
