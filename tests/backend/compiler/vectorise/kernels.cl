/* Each kernel gives `r` from `in`, whose words are random, and `n`, which is 19. */
#define KERNEL(name) kernel void name(global uint *out, global const uint *in, global const uint *null, int n)
#define START int x = get_global_id(0), y = get_global_id(1), i = y * get_global_size(0) + x; \
              uint a = in[i], b = in[i + 1], r = 0; float f = (int)a * 0x1p-28f, g = (int)b * 0x1p-29f;
#define END out[i] = r;
#define MIX(value) r = r * 31 + (uint)(value);
#define FLOAT(value) { float result = (value); MIX(result == result ? as_uint(result) : 1) }

KERNEL(integers) { START
    MIX(a + b) MIX(n - a) MIX(a * b) MIX(a << b) MIX(a >> b) MIX((int)a >> n) MIX(n << a) MIX(-a ^ ~b) MIX(a * 8)
    MIX(min(a, b)) MIX(max((int)a, n)) MIX(clamp((int)a, -n, x)) MIX(mul_hi(a, b)) MIX(mul_hi((int)a, n)) MIX(abs((int)a))
    MIX(a < b) MIX((int)a <= n) MIX(n > (int)a) MIX(a >= 7) MIX(!(a & 3)) MIX((a & 1) == (b & 1)) MIX(rotate(a, b))
END }

KERNEL(quotients) { START
    MIX(a / 3) MIX(a % 7) MIX(a / 16) MIX(a % 32) MIX(a / 0x80000001u) MIX(a / 0xffffffffu) MIX(a / (b | 1))
    int s = x == 0 ? INT_MIN : x == 1 ? INT_MAX : x == 2 ? -1 : a;
    MIX(s / 2) MIX(s % 8) MIX(s / 7) MIX(s % 10) MIX(s / INT_MAX) MIX(s / -3) MIX(s % n) MIX(i / n)
    MIX(a / n) MIX(a % in[n]) MIX((s | 1) / (n - 20)) MIX(s % -n) MIX(s / (INT_MIN + n - 19)) MIX(a / (n - 18)) MIX(a * n + b)
END }

KERNEL(narrow_types) { START
    char2 c = as_char4(a).xy + as_char4(b).zw; uchar2 u = as_uchar4(a).zw * as_uchar4(b).xy;
    short2 s = -as_short2(a) >> (short2)3; ushort2 t = ~as_ushort2(b) << (ushort2)2;
    MIX(c.x) MIX(c.y / 3) MIX(u.x) MIX((char)u.y) MIX(s.x) MIX((ushort)c.x) MIX(t.y) MIX((u / (uchar2)5).x)
    MIX(add_sat(c.x, c.y)) MIX(sub_sat(u.x, u.y)) MIX(convert_uchar_sat(s.y)) MIX(hadd(t.x, t.y)) MIX((bool)u.x + (bool)c.y)
END }

KERNEL(floats) { START
    FLOAT(f + g) FLOAT(n - f) FLOAT(f * g) FLOAT(-f) FLOAT(fabs(f)) FLOAT(copysign(f, g)) FLOAT(copysign(2.0f, g))
    FLOAT(fma(f, g, 1.0f)) FLOAT(fma(-f, g, f)) FLOAT(fma(f, 3.0f, -g)) FLOAT(fma(2.0f, -f, -g)) FLOAT(fma(n, n, f))
    FLOAT(fmax(as_float(a), g)) FLOAT(fmin(0.5f, as_float(b))) FLOAT(f < g ? 1.5f : f) FLOAT(a) FLOAT((short)a) FLOAT(f > 0)
    MIX((int)f) MIX((uint)fabs(f)) MIX((char)f) MIX(as_float(a) >= g) MIX(as_float(a) != as_float(a)) MIX(1.0f <= f)
END }

KERNEL(float_quotients) { START
    FLOAT(f / g) FLOAT(f / 27) FLOAT(n / g) FLOAT(as_float(a) / as_float(b)) FLOAT(sqrt(fabs(f))) FLOAT(sqrt(as_float(a)))
    FLOAT(floor(f)) FLOAT(ceil(f)) FLOAT(rint(f)) FLOAT(round(f)) FLOAT(trunc(f)) FLOAT(floor(as_float(a)))
END }

KERNEL(wide_scalars) { START
    MIX((ulong)a * b % 1000003) MIX((int)(f * 0.3)) MIX(((global const ulong *)in)[i] >> 20)
END }

KERNEL(accesses) { START
    global const uchar *bytes = (global const uchar *)in; global const short *halves = (global const short *)in;
    MIX(bytes[i + 1]) MIX((char)bytes[3 * i]) MIX(bytes[a % 999]) MIX(halves[i + 3]) MIX((ushort)halves[900 - i])
    MIX(halves[a % 99 + 5]) MIX(in[x * n + y]) MIX((in + a % 50)[n]) MIX(in[n]) MIX(*(global const uint *)(bytes + i))
    global uchar *own = (global uchar *)(out + i);
    own[a & 1] = r; own[1 - (a & 1)] = r >> 8; ((global short *)own)[1] = r >> 16;
}

KERNEL(private_arrays) { START
    short table[7]; bool seen[3];
    for (int k = 0; k < 7; k++) table[k] = a >> k;
    for (int k = 0; k < n; k++) seen[k % 3] = b >> k & 1;
    table[a % 7] += table[b % 7];
    MIX(table[n % 7]) MIX(seen[a % 3])
END }

KERNEL(branches) { START
    int uniform_inside = 5;
    if (a & 1) { r = 1; if (b & 1) uniform_inside = n; else if (b & 2) return; } else if (n > 3) r = in[n];
    MIX(uniform_inside)
    switch (a >> 1 & 7) { case 0: r += 3; case 1: r *= 5; break; case 4: if (b & 4) break; r ^= 9; default: r--; }
    if (x > 2 && n == 19 && (b & 8 || y < 4)) goto skip;
    MIX(7)
skip:
END }

KERNEL(loops) { START
    int k, last = 0;
    for (k = 0; k < (a & 15); k++) {
        if (k == (b & 7)) continue;
        if (k + n == 30) break;
        for (int j = 0; j < n; j++) { MIX(in[j + k]) if (r % 11 == 0) goto next; last = j; }
        MIX(k)
    next:;
    }
    MIX(k) MIX(last)
    if (x < n) do MIX(a >>= 5) while (a);
END }

KERNEL(loads_that_no_work_item_makes) { START
    if (x < 0) r = *null + null[i];
    MIX(a > b && a < b ? null[0] : 1) MIX(x < 0 && null[n]) MIX(x >= 0 || null[a]) MIX(n < 0 ? null[x] : a)
    for (int k = 0; k < min(0, x); k++) MIX(null[k])
    if (a & 1) MIX(in[i]) else if (a & 1) MIX(*null)
END }

KERNEL(rows_that_part_midway) { START
    bool odd = a & 1;
    for (int k = 0; k < 3; k++) { MIX(in[k * n + x]) if (y + k > 5) f += 1; else if (y == k) break; }
    MIX(odd) FLOAT(f)
END }

KERNEL(edges) { START
    int width = get_global_size(0);
    for (int dx = -n / 9; dx <= 2; dx++) {
        MIX(in[clamp(y + dx, 0, 9) * width + clamp(x + dx, 0, width - 1)])
        if (x + dx >= 0 && x + dx < 2 * width - 83) MIX(in[x + dx])
    }
    MIX(in[max(70 - x, 3)]) MIX(x < 68 ? n : a)
END }

KERNEL(rows_of_a_flat_range) { START
    MIX(in[i / (5 * n) * 3 + i % (5 * n)]) MIX((i - 100) / 128) MIX((uint)i >> 7) MIX(i / (n - 100))
END }

KERNEL(bounds_that_wrap) { START
    MIX((int)(0x7fffffffu - 59 + x + n) > 0) MIX((uint)x - 50 < 60u)
    if ((uint)x * 60000 - 900000 < 2000000u) MIX(1)
END }

KERNEL(bounds_after_a_store) { START
    out[i] += a + min(x, 40);
    if (x < 50) out[i] += max(x - 9, 0);
}

KERNEL(bounds_beside_a_store) { START
    if (a & 1) out[i] += 1; else out[i] += min(x, 40);
}

KERNEL(bounds_before_a_last_store) { START
    for (int k = 0; k < n; k++) { MIX(min(x + k, 40)) if (k == (a & 15)) { out[i] += r; break; } }
}

KERNEL(long_indices) {
    long first = (int)(get_global_id(1) * get_global_size(0) + get_global_id(0)), size = get_global_size(0) * 11;
    global const uint *words = (global const uint *)((global const char *)in + (long)(n + 1));
    for (long i = first; i < 100 * n; i += size) out[first] += words[i];
}

KERNEL(an_offset_that_is_not_aligned) { START
    MIX(((global const uint *)((global const char *)in + n))[min(x, 70)])
END }

KERNEL(a_long_that_wraps) { START
    long wide = (int)(0x7fffffffu - 40 + x);
    MIX(wide < 0) MIX(wide >> 8)
END }

KERNEL(steps_known_at_run_time) { START
    global const uchar *p = (global const uchar *)in + x * (n - 16);
    int at = x * n - y, mixed = x;
    for (int k = 0; k < n / 6; k++, p++) { MIX(*p) MIX(in[at + 20]) at += x * k; mixed *= in[k] % 3; MIX(in[mixed]) }
    if (a & 1) at = x * (n - 1);
    MIX(at / (b | 1)) MIX(at) MIX(in[x * (n - 19)]) MIX(in[2000 - x * n]) MIX(x < 0 ? in[x * *null] : 1) MIX(mixed / (a | 1))
END }

KERNEL(atomics) { START
    out[i] = a;
    if (b & 1) atomic_add(out + i, b);
    if (atomic_xchg(out + i, 5) & 1) atomic_inc(out + i);
}

KERNEL(ranges_through_variables) { START
    int low = max((int)a >> 20, 0), high = min(low, 256), exact = min(low, 255);
    MIX((uchar)low) MIX((uchar)high) MIX((uchar)exact) MIX((char)exact) MIX(convert_short_sat((int)b >> 12))
    MIX(abs_diff((char)a, (char)b)) MIX(abs_diff((uchar)a, (uchar)n)) MIX(abs_diff((int)a, (int)b)) MIX(abs_diff(a, b))
    MIX((uchar)(low > n ? low - n : n - low)) MIX(a < b ? a - b : b - a) MIX((a > b) != (x < n))
END }

KERNEL(clamped_loads_after_a_store) { START
    out[i] = 0;
    for (int d = -n; d < 60; d += 13) {
        int column = clamp(x + d, 3, 70), behind = column;
        if (a & 1) behind = max(x - 1, 0);
        MIX(in[y * 75 + column]) MIX(((global const uchar *)in)[3 * column]) MIX(in[behind]) MIX(in[(i + d + n) % 100])
        if (x > 40) MIX(in[min(x - 41, n)])
    }
END }

KERNEL(masks_without_the_middle) { START
    if (x % 32 == 16 || y == 3) r = in[n]; else r = in[n + 1];
    if (x != 16 && x != 48 && x != 69) { if (x < 0) r += null[0]; MIX(in[y]) }
    for (int k = x; k < 50; k += n) MIX(in[k] + in[n])
    if (x > 80 || y > 20) r += null[n];
END }

KERNEL(rows_that_share_a_load) { START
    for (int trips = 0; trips < 4; trips++)
        for (int k = n - trips; k < n; k++)
            r += in[y * n + k] * in[k * n + x];
END }

KERNEL(conditions_in_a_row) { START
    int u = (int)a >> 26, v = (int)b >> 26, those = n - 20;
    if (u >= 0 && v >= 0 && u < n && v < u && in[u * n + v] > a) MIX(1)
    if (u < 0 || u >= those) MIX(2) else r += null[u];
    if (!(f > g || as_float(a) < 1.0f) && (uint)v >= b >> 27 && (u & 1) != (v & 1)) MIX(3)
    MIX(u % 4 == 0) MIX(v % 8 != 0) MIX(u % 6 == 0) MIX((u & 63) / 5) MIX((u & 63) % 8) MIX(u / 4) MIX(u / 1) MIX((char)u / (char)2)
END }

KERNEL(indices_that_move) { START
    global const uint *p = in + (a & 255) + n;
    MIX(p[0]) MIX(p[7]) MIX(in[(b & 63) * n]) MIX(in[a >> 8 & 255]) MIX(in[(int)b >> 26 & 1023]) MIX(in[a >> 1 & 3])
    a >>= 3; n += 2;
    MIX(p[1]) MIX(in[in[b & 255] & 255]) MIX(((global const uchar *)in)[b >> n & 255]) MIX(in[b >> (a & 7) & 255])
    uint at = 2 * (b & 31);
    if (a & 1) at = (a & 127) + 3;
    for (int k = 0; k < n - 18; k++) { MIX(in[at + k]) at = (a >> k & 63) + n; MIX(in[at]) }
END }

KERNEL(loaded_bounds) { START
    for (uint k = a & 3; k < (in[i + 2] & 7); k++) MIX(in[k])
    for (uint k = 0; k < (in[i + k] & 3); k++) MIX(k)
    out[i] = 6;
    for (uint k = 0; k < out[i]; k++) { MIX(k) out[i] -= a >> k & 1; }
END }
