# Linear discriminant analysis with shrinkage. Suits spectra.
name: discriminant
_target_: lowdim.Discriminant
shrinkage: auto  # or from 0 to 1
class_weight: null  # or balanced
