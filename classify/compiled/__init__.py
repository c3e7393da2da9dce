"""Compilation of the numerical kernels."""
