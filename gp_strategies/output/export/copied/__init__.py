"""Code that runs in the exported Python files, where `Source` copies it. The package never calls it."""
