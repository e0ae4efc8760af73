"""The part of polymut that runs inside pytest: its plugins, and the servers that trace the baseline and run trials."""
