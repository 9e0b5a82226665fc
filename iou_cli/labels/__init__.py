"""What the values stored in a mask mean. `resolver.py` decides it for every command."""
