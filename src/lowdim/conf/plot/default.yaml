# The figures.
dpi: 110
