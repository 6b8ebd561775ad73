"""Benchmarks of fleet, for Linux. docs/performance.md has the method and the figures."""
