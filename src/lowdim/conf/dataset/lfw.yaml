# Labeled Faces in the Wild.
name: lfw
_target_: lowdim.datasets.Lfw
min_faces_per_person: 60
resize: 0.5
color: false
columns: null  # keep only these, by name or position
classes: null  # keep only these
