"""The command line: a file per command that parses, calls and presents.

Commands import their work inside the function, so that help and completion start without NumPy.
"""
