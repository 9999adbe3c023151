"""Open arrays with the reader for their format."""

from pathlib import Path

from lowdim.datasets import formats
from lowdim.datasets.arrays.base import ArrayFile, GivenArray
from lowdim.datasets.arrays.numpy_files import NumpyFile
from lowdim.datasets.arrays.other_files import LibsvmFile, MatlabFile, SafetensorsFile
from lowdim.datasets.in_memory import InMemory
from lowdim.datasets.unpacking import is_libsvm
from lowdim.errors import LowdimError


def open_arrays(source: str | Path) -> ArrayFile:
    if isinstance(source, InMemory):
        return GivenArray(source)
    formats.refuse_by_name(path := Path(source))
    if is_libsvm(path):
        return LibsvmFile(path)
    if path.is_dir() or (suffix := formats.suffix_of(path)) != path.suffix.lower():
        raise LowdimError(f"{path} is a folder or is compressed. Give the file of arrays itself.")
    if suffix in formats.SAFETENSORS:
        return SafetensorsFile(path)
    if suffix not in (*formats.MATLAB, *formats.ANNDATA, *formats.HDF5):
        return NumpyFile(path)
    import h5py

    from lowdim.datasets.arrays.hdf5_files import AnnDataFile, Hdf5File, Matlab73File

    if suffix in formats.MATLAB:
        return Matlab73File(path) if h5py.is_hdf5(path) else MatlabFile(path)
    return AnnDataFile(path) if suffix in formats.ANNDATA else Hdf5File(path)
