"""Timings of the product as its users meet it. Run `python -m benchmarks --help`."""
