"""Arrays in, arrays out: counts, matching, suppression and curves. Nothing here reads a file."""
