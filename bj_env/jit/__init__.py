"""All that concerns Numba itself: compiling, its cache, and the arrays that it trusts."""
