"""Every kind of file that assoc reads or writes: patterns, weights, matrices, fonts and configs."""
