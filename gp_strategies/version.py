"""The release, which every run records."""

__version__ = "2.0.0"
