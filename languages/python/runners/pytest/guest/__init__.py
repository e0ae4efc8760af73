"""The part of polymut that runs inside pytest: the plugins for the plain engine, the baseline and the trials."""
