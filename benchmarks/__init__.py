"""Speed and quality, each as a ratio within one run. See docs/benchmarks.md."""
