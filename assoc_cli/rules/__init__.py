"""Learning rules: a file per family, `table` of their names, and `training` to apply one."""
