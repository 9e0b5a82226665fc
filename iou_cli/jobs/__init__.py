"""One job a command: read, map, merge, and return a result. Nothing here prints."""
