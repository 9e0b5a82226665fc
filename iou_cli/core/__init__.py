"""Arrays in, arrays out: no files and no printing."""
