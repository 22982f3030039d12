"""Mutated kernels, stored files and serial replies, through all that reads them."""
