"""A comparison of grid points, for the terminal, the report and papers."""
