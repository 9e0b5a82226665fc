"""A short file for each command: its help, its outputs, and its public function.

These files import the work only when it runs, so that `--help` and shell completion stay quick.
"""

# Each is a module here with a `COMMAND`. The command's name has hyphens for the underscores.
COMMAND_MODULES = ("boxes_from_masks", "overlaps", "nms", "fuse", "miou", "ap", "dice", "pq", "compare", "inspect")
