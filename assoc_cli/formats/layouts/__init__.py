"""The layouts that pattern files come in. Each reader makes grids, which `assemble` checks."""
