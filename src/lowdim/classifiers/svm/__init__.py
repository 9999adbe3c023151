"""An exact kernel SVM.

`svc` is the scikit-learn face, and `pairs.solve` the way in without it. Small pairs of classes are
solved by the thousand in one call of `smo`. A large pair goes through `shrinking` to `dual`, which
repeats three steps: pick a working set (`selection`), optimise it (`smo`), and update the gradient
from kernel rows (`row_cache`). `voting` predicts. All get the kernel from `matrices`, which on the
processor is computed by `products`.
"""
