# Add noise, project and reconstruct. Needs no labels.
name: denoise
_target_: lowdim.studies.denoise.Denoise
_uses_: [reducer]
sigma: null  # of the noise, after scaling; null is as strong as the signal
n_components: null  # a list of counts or variance shares; null fits a grid to the data
