"""The part of polymut that runs inside pytest's process."""
