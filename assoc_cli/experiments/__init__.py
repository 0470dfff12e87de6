"""Measurements of networks, and the theory that they are compared with."""
