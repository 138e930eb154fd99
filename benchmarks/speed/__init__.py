"""Times Foldwise beside its peers, through the command, and at scale. docs/speed.md holds the figures."""
