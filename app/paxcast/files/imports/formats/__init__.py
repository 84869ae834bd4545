"""File formats. Each has a function `read(file, hints)` that gives the table in a file as blocks of cells."""
