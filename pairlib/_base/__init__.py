"""Checks, limits, seeds, threads, compiling and writing files."""
