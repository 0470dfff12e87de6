"""The drawing board: `session.py` is its state, `view.py` draws it, and `app.py` takes the keys."""
