"""The evaluators of forests and networks have kernels that numba compiles.

numba takes most of a second to start, so it is imported only once there is enough work for it.
"""
