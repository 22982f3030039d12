/* Finds a frame's edges. The last three kernels run only over the pixels that have all their neighbours. */
#include "frame.h"

int place(void)
{
    return get_global_id(1) * WIDTH + get_global_id(0);
}

/* Takes off the sensor's black level, and applies a gain. */
kernel void levels(global const uchar *in, global uchar *out)
{
    int i = get_global_id(0);
    out[i] = clamp((in[i] - 16) * 5 >> 2, 0, 255);
}

/* Hides dead and hot pixels: none may be darker or brighter than all four of its neighbours. */
kernel void despeckle(global const uchar *in, global uchar *out)
{
    int i = place();
    int left = in[i - 1], right = in[i + 1], above = in[i - WIDTH], below = in[i + WIDTH];
    out[i] = clamp((int)in[i], min(min(left, right), min(above, below)), max(max(left, right), max(above, below)));
}

int smoothed(global const uchar *p)
{
    return p[-1] + 2 * p[0] + p[1];
}

/* A Gaussian of 3 x 3. */
kernel void blur(global const uchar *in, global uchar *out)
{
    int i = place();
    out[i] = (smoothed(in + i - WIDTH) + 2 * smoothed(in + i) + smoothed(in + i + WIDTH)) >> 4;
}

int slope(global const uchar *p)
{
    return p[1] - p[-1];
}

/* Sobel's gradient. */
kernel void edges(global const uchar *in, global uchar *out)
{
    int i = place();
    int across = slope(in + i - WIDTH) + 2 * slope(in + i) + slope(in + i + WIDTH);
    int down = smoothed(in + i + WIDTH) - smoothed(in + i - WIDTH);
    out[i] = min(abs(across) + abs(down), 255u);
}
