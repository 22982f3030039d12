/* The functions of math.h that picolibc gets wrong, as a host program has them. Kernels have their own.
 *
 * Its erfcf and tgamma lose up to ten bits, lgammaf and tgammaf overflow near zero, and fma rounds twice.
 */
#include <math.h>

#include "ocl_device.h"
#undef OCL_HAS_FMA
#define OCL_HAS_FMA 0 /* the host core has no FPU */
#include "ocl_math.h"

#define REPLACEMENT __attribute__((weak)) /* a program may define its own */

REPLACEMENT float cbrtf(float x) { return cbrt(x); }
REPLACEMENT float erfcf(float x) { return erfc(x); }
REPLACEMENT float erff(float x) { return erf(x); } /* picolibc's would bring its erfcf along */
REPLACEMENT float lgammaf(float x) { return lgamma(x); }
REPLACEMENT float lgammaf_r(float x, int *sign) { return lgamma_r(x, sign); }
REPLACEMENT float tgammaf(float x) { return tgamma(x); }
REPLACEMENT float fmaf(float x, float y, float z) { return ocl_fmaf(x, y, z); }
REPLACEMENT double fma(double x, double y, double z) { return ocl_fma(x, y, z); }

/* Steps from between 1 and 2, where the logarithm is small enough to lose nothing. */
REPLACEMENT double tgamma(double x)
{
    if (x == 0)
        return 1 / x;
    if (x != x || (x < 0 && x == floor(x)))
        return NAN;
    if (x > 172)
        return INFINITY;
    if (x < -190)
        return fmod(x, 2) < -1 ? 0.0 : -0.0;

    int sign;
    double headroom = x < -100 ? 0x1p256 : 1; /* so that no step underflows */
    double result = exp(lgamma_r(x - floor(x) + 1, &sign)) * headroom;
    for (double factor = x - 1; factor >= 1; factor--)
        result *= factor;
    for (; x < 1; x++)
        result /= x;
    return result / headroom;
}
