"""How kernels are compiled, cached and vectorized."""
