/* Prints functions of math.h at the numbers that it is given. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        float x = strtod(argv[i], NULL), square = x * x;
        double third = x / 3.0;
        printf("%.17g %.17g %.17g %.17g ", cbrtf(x), erfcf(x), lgammaf(x), tgammaf(x));
        printf("%.17g %.17g %.17g %.17g\n", erff(x), fmaf(x, x, -square), tgamma(x), fma(third, 3, -x));
    }
    return 0;
}
