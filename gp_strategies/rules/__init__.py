"""The rule language, and the kernels that prune and run trees."""
