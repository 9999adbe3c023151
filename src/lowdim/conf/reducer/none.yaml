# Keep every feature.
name: none
_target_: lowdim.Identity
