"""The C compilers, and the C library that is built with them."""
