"""Hopfield, BAM, Hamming and dense memories, behind the one interface of `network.Network`."""
