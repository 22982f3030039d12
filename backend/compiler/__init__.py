"""A checked tree to device C. In the order that they run:

lower/               the tree to the scalar IR of `ir`
inline, simplify     function by function; `simplify` runs `propagate`, `promote` and `prune`
parts                which kernels to translate together, when the rest can wait
kernel               each kernel, through the rest
webs                 one variable for each value
regions, state       split at barriers, and carry values across; `strides` finds what is uniform
lockstep, blocks     plan lock step, and choose how many work-items share it
interleave, loops    write the lock-step copy, and the loops over work-items
emit                 the IR as C, at any stage
"""

from .program import Lowered

__all__ = ["Lowered"]
