# Linear discriminant analysis with shrinkage. Suits spectra.
name: discriminant
_target_: lowdim.Discriminant
shrinkage: 0.01  # from 0 to 1, or auto
class_weight: null  # or balanced
