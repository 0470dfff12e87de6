"""The command line. It reads in this order:

- `options.py` declares every option once, and `values.py` parses what is typed for one.
- `command.py` makes a typer command from a list of options, and applies configs and path checks.
- `inputs.py` and `sources.py` open the files that options name, and `output.py` presents a result.
- A file for each command lists its options, calls the library and hands over a report.
- `main.py` finds the command, and turns every way of ending into an exit code.

Commands import their work inside the function, so that help and completion start without NumPy.
"""
