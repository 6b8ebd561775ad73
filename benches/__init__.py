"""Benchmarks of fleet, for Linux. docs/dev/performance.md has the method and the figures."""
