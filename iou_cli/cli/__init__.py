"""The command line: options in, a job run, its result delivered."""
