"""Benchmarks on shaped links between network namespaces."""
