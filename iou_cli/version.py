"""The release, and the version of the JSON that it writes."""

VERSION = "0.1.0"
SCHEMA = 1
