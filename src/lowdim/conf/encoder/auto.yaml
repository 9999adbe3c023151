# Pixels for images, and words for a table that has only text to learn from.
name: auto
_target_: lowdim.encoders.Auto
