"""The work and the results of the commands that give no score."""
