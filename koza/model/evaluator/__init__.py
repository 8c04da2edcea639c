"""The evaluators of forests and networks hold koza's only compiled code.

numba takes most of a second to start, so it is imported only once there is enough work for it.
"""
