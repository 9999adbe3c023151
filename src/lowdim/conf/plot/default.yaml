# The figures.
dpi: 110
format: svg  # or pdf, written beside each PNG; png writes only that
map: auto  # t-SNE where it costs little; or tsne, components, none
