"""Pattern files and weight files, to and from the core's types."""
