"""An exact kernel SVM.

`svc` is the scikit-learn face. It gives each pair of classes to `dual`, which repeats three steps:
pick a working set, optimise it (`smo`), and update the gradient from kernel rows (`row_cache`).
`evaluators` computes the kernel, on the processor through `products`.
"""
