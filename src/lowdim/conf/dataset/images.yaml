# Your images: one folder per class, with or without train/ and test/.
name: images
_target_: lowdim.datasets.Images
path: ???  # absolute, or from the project's folder
test_path: null  # test rows of their own; null splits `path`
label: folder  # or top_folder, subfolder or a file; null ignores the folders
task: auto  # classification or regression; auto tells from the labels
label_column: null  # of a file of labels, if it has several that could be
group: null  # a regular expression that finds the subject in a file's name
image_size: 64  # the most pixels on the longer side, or [height, width]
columns: null  # keep only these, by name or position
classes: null  # keep only these
