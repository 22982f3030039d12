/* Keeps more across its barrier than a core's scratchpad holds, and has a `__local` argument. */
kernel void roomy(global uint *data, local uint *shared)
{
    uint mine[300], i = get_global_id(0), place = get_local_id(0);
    for (uint k = 0; k < 300; k++)
        mine[k] = data[i] * k + i;
    shared[place] = (data[i] + 7 * i) % 300;
    barrier(CLK_LOCAL_MEM_FENCE);
    data[i] = mine[shared[63 - place]];
}
