/* One 3 x 3 filter: on an image with each type of coordinate, and on a buffer of each type of pixel. */

constant float WEIGHTS[3][3] = {{0.0625f, 0.125f, 0.0625f}, {0.125f, 0.25f, 0.125f}, {0.0625f, 0.125f, 0.0625f}};
constant sampler_t NEAREST = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

#define IMAGE_FILTER(name, to_coordinates)                                                                      \
    kernel void filter_##name(read_only image2d_t in, write_only image2d_t out)                                 \
    {                                                                                                           \
        int2 at = (int2)(get_global_id(0), get_global_id(1));                                                   \
        float4 sum = 0.0f;                                                                                      \
        for (int dy = -1; dy <= 1; dy++)                                                                        \
            for (int dx = -1; dx <= 1; dx++)                                                                    \
                sum += WEIGHTS[dy + 1][dx + 1] * read_imagef(in, NEAREST, to_coordinates(at + (int2)(dx, dy))); \
        write_imagef(out, at, sum);                                                                             \
    }

IMAGE_FILTER(at_integers, )
IMAGE_FILTER(at_floats, convert_float2)

#define FILTER(pixel, colour, to_colour, to_pixel)                                                 \
    kernel void filter_##pixel(global const pixel *in, global pixel *out, int width, int height)   \
    {                                                                                              \
        int x = get_global_id(0), y = get_global_id(1);                                            \
        colour sum = 0.0f;                                                                         \
        for (int dy = -1; dy <= 1; dy++)                                                           \
            for (int dx = -1; dx <= 1; dx++) {                                                     \
                int at = clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1);       \
                sum += WEIGHTS[dy + 1][dx + 1] * to_colour(in[at]);                                \
            }                                                                                      \
        out[y * width + x] = to_pixel(sum);                                                        \
    }

FILTER(float, float, , )
FILTER(float4, float4, , )
FILTER(uchar, float, convert_float, convert_uchar_sat_rte)
FILTER(uchar4, float4, convert_float4, convert_uchar4_sat_rte)
