"""What works on the result of any metric: gates, intervals and comparisons."""
