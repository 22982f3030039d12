/* How generated code reaches the vector lanes: RISC-V's vector instructions, under their own names.
 *
 * A vector has 32 elements of 32 bits. `n` says how many are in use. Where an instruction has a form with a scalar,
 * its macro takes one. Without the instructions, as on `emu`, the same macros are plain C. */
#ifndef OCL_LANES_H
#define OCL_LANES_H

#ifndef __riscv_vector
#include "ocl_lanes_emulated.h"
#else
#include <riscv_vector.h>

typedef vint32m1_t ocl_ints;
typedef vuint32m1_t ocl_uints;
typedef vfloat32m1_t ocl_floats;
typedef vbool32_t ocl_mask;

#define ocl_ints_undefined __riscv_vundefined_i32m1
#define ocl_uints_undefined __riscv_vundefined_u32m1
#define ocl_floats_undefined __riscv_vundefined_f32m1
#define ocl_mask_undefined() __riscv_vmclr_m_b32(32)

/* An effect that makes no code and is like no other, so the branch that holds it stays one. Clang would otherwise choose
 * between two vectors by spreading the condition over bytes, which the lanes cannot do. */
#define ocl_keep_branch() ((void)__builtin_annotation(__COUNTER__, ""))

#define ocl_vas_int __riscv_vreinterpret_i32m1
#define ocl_vas_uint __riscv_vreinterpret_u32m1
#define ocl_vas_float __riscv_vreinterpret_f32m1
#define ocl_vsplat_int __riscv_vmv_v_x_i32m1
#define ocl_vsplat_uint __riscv_vmv_v_x_u32m1
#define ocl_vsplat_float __riscv_vfmv_v_f_f32m1
#define ocl_vafter(value, earlier) ({ __auto_type ocl_held = (value); __asm__("" : "+vr"(ocl_held) : "vr"(earlier)); ocl_held; })
#define ocl_vid __riscv_vid_v_u32m1
#define ocl_vmset __riscv_vmset_m_b32
#define ocl_vmclr __riscv_vmclr_m_b32
#define ocl_vany(mask, n) (__riscv_vcpop(mask, n) != 0)
#define ocl_vfcvt_f_x __riscv_vfcvt_f
#define ocl_vfcvt_f_xu __riscv_vfcvt_f
#define ocl_vmerge __riscv_vmerge
#define ocl_vfmerge __riscv_vfmerge
#define ocl_vadd __riscv_vadd
#define ocl_vsub __riscv_vsub
#define ocl_vrsub __riscv_vrsub
#define ocl_vmul __riscv_vmul
#define ocl_vmacc __riscv_vmacc
#define ocl_vmulh __riscv_vmulh
#define ocl_vmulhu __riscv_vmulhu
#define ocl_vand __riscv_vand
#define ocl_vor __riscv_vor
#define ocl_vxor __riscv_vxor
#define ocl_vsll __riscv_vsll
#define ocl_vsrl __riscv_vsrl
#define ocl_vsra __riscv_vsra
#define ocl_vmin __riscv_vmin
#define ocl_vminu __riscv_vminu
#define ocl_vmax __riscv_vmax
#define ocl_vmaxu __riscv_vmaxu
#define ocl_vmseq __riscv_vmseq
#define ocl_vmsne __riscv_vmsne
#define ocl_vmslt __riscv_vmslt
#define ocl_vmsltu __riscv_vmsltu
#define ocl_vmsle __riscv_vmsle
#define ocl_vmsleu __riscv_vmsleu
#define ocl_vmsgt __riscv_vmsgt
#define ocl_vmsgtu __riscv_vmsgtu
#define ocl_vmsge __riscv_vmsge
#define ocl_vmsgeu __riscv_vmsgeu
#define ocl_vwithin(compare, mask, a, b, n) ({ ocl_mask ocl_those = (mask); __riscv_v##compare##_mu(ocl_those, ocl_those, a, b, n); })
#define ocl_vmand __riscv_vmand
#define ocl_vmandn __riscv_vmandn
#define ocl_vmor __riscv_vmor
#define ocl_vmxor __riscv_vmxor
#define ocl_vmxnor __riscv_vmxnor
#define ocl_vmnot __riscv_vmnot
#define ocl_vfadd __riscv_vfadd
#define ocl_vfsub __riscv_vfsub
#define ocl_vfrsub __riscv_vfrsub
#define ocl_vfmul __riscv_vfmul
#define ocl_vfmacc __riscv_vfmacc
#define ocl_vfmsac __riscv_vfmsac
#define ocl_vfnmacc __riscv_vfnmacc
#define ocl_vfnmsac __riscv_vfnmsac
#define ocl_vfmin __riscv_vfmin
#define ocl_vfmax __riscv_vfmax
#define ocl_vfneg __riscv_vfneg
#define ocl_vfabs __riscv_vfabs
#define ocl_vfsgnj __riscv_vfsgnj
#define ocl_vfsgnjx __riscv_vfsgnjx
#define ocl_vmfeq __riscv_vmfeq
#define ocl_vmfne __riscv_vmfne
#define ocl_vmflt __riscv_vmflt
#define ocl_vmfle __riscv_vmfle
#define ocl_vmfgt __riscv_vmfgt
#define ocl_vmfge __riscv_vmfge
#define ocl_vfcvt_rtz_x __riscv_vfcvt_rtz_x
#define ocl_vfcvt_rtz_xu __riscv_vfcvt_rtz_xu

/* Clang takes the words of a dot product as vectors of four times as many bytes. */
#define OCL_DOT_PRODUCT(type, bytes_of)                                                                            \
    OCL_INLINE __attribute__((overloadable)) ocl_ints ocl_vqdot(ocl_ints sum, ocl_uints a, type b, unsigned n)     \
    {                                                                                                              \
        return __riscv_vqdot(sum, OCL_AS_BYTES(a), bytes_of(b), n);                                                \
    }
#define OCL_AS_BYTES(v) __riscv_vreinterpret_i8m1(ocl_vas_int(v))
OCL_DOT_PRODUCT(ocl_uints, OCL_AS_BYTES)
OCL_DOT_PRODUCT(unsigned, )

/* Each element has a 32-bit slot of its own, whatever its width. The lanes' loads fill the slot, with zeros above a byte
 * and the sign above a half, and their stores take its low end. So these casts, which RISC-V does not promise, cost no
 * instruction. The C compiler drops a mask that is all ones. */
#define OCL_FROM_U8(v) __riscv_vreinterpret_u32m1(__riscv_vlmul_ext_u8m1(v))
#define OCL_FROM_S16(v) __riscv_vreinterpret_i32m1(__riscv_vlmul_ext_i16m1(v))
#define OCL_TO_U8(v) __riscv_vlmul_trunc_u8mf4(__riscv_vreinterpret_u8m1(v))
#define OCL_TO_U16(v) __riscv_vlmul_trunc_u16mf2(__riscv_vreinterpret_u16m1(v))
#define ocl_vsext_byte(v, n) __riscv_vsext_vf4(__riscv_vreinterpret_i8mf4(OCL_TO_U8(v)), n)
#define ocl_vload_32 __riscv_vle32
#define ocl_vload_16(mask, p, n) OCL_FROM_S16(__riscv_vle16(mask, p, n))
#define ocl_vload_8(mask, p, n) OCL_FROM_U8(__riscv_vle8(mask, p, n))
#define ocl_vstore_32 __riscv_vse32
#define ocl_vstore_16(mask, p, v, n) __riscv_vse16(mask, p, OCL_TO_U16(v), n)
#define ocl_vstore_8(mask, p, v, n) __riscv_vse8(mask, p, OCL_TO_U8(v), n)
#define ocl_vload_strided_32 __riscv_vlse32
#define ocl_vload_strided_16(mask, p, apart, n) OCL_FROM_S16(__riscv_vlse16(mask, p, apart, n))
#define ocl_vload_strided_8(mask, p, apart, n) OCL_FROM_U8(__riscv_vlse8(mask, p, apart, n))
#define ocl_vstore_strided_32 __riscv_vsse32
#define ocl_vstore_strided_16(mask, p, apart, v, n) __riscv_vsse16(mask, p, apart, OCL_TO_U16(v), n)
#define ocl_vstore_strided_8(mask, p, apart, v, n) __riscv_vsse8(mask, p, apart, OCL_TO_U8(v), n)
#define ocl_vload_indexed_32 __riscv_vluxei32
#define ocl_vload_indexed_16(mask, p, offsets, n) OCL_FROM_S16(__riscv_vluxei32(mask, p, offsets, n))
#define ocl_vload_indexed_8(mask, p, offsets, n) OCL_FROM_U8(__riscv_vluxei32(mask, p, offsets, n))
#define ocl_vstore_indexed_32 __riscv_vsuxei32
#define ocl_vstore_indexed_16(mask, p, offsets, v, n) __riscv_vsuxei32(mask, p, offsets, OCL_TO_U16(v), n)
#define ocl_vstore_indexed_8(mask, p, offsets, v, n) __riscv_vsuxei32(mask, p, offsets, OCL_TO_U8(v), n)

/* This is vamoaddei32.v, from a draft that clang no longer knows. */
#define ocl_vadd_to_local(mask, p, offsets, v, n)                                                      \
    __asm__ volatile("vsetvli zero, %0, e32, m1, ta, ma\n.insn r 0x2f, 6, 0, %1, %2, %3"               \
                     : : "r"(n), "vr"(v), "r"(p), "vr"(offsets), "vm"(mask) : "memory", "vl", "vtype")

#endif
#endif
