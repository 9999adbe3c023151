# An image's pixels, at `dataset.image_size`.
name: pixels
_target_: lowdim.encoders.Pixels
