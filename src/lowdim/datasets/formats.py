"""The formats of files, by their suffixes: those that lowdim reads, and those it only knows."""

from pathlib import Path

from lowdim.errors import LowdimError
from lowdim.registry import ARRAY_FORMATS, TABLE_FORMATS

PACKED = {".gz": "gzip", ".bz2": "bz2", ".xz": "xz", ".zip": "zip"}

TABLES, ARRAYS = (" ".join(formats).split() for formats in (TABLE_FORMATS, ARRAY_FORMATS))
DELIMITED, PARQUET, LIBSVM = (
    next(key.split() for key in TABLE_FORMATS | ARRAY_FORMATS if key.startswith(first))
    for first in (".csv", ".parquet", ".libsvm")
)

IMAGES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avif"),
    *(".pgm", ".ppm", ".pbm", ".heic", ".heif"),
)

_BY_CURE = {
    "save its table as CSV or Parquet": {
        "an R data file": ".rds .rdata .rda .fst",
        "an SPSS file": ".sav .zsav .por",
        "a Stata file": ".dta",
        "a SAS file": ".sas7bdat .xpt",
        "a database": ".sqlite .sqlite3 .db .duckdb .mdb .accdb .dbf",
        "an ORC or Avro file": ".orc .avro",
        "an XML, HTML or YAML file": ".xml .html .htm .yaml .yml",
        "a document": ".pdf .doc .docx .odt .rtf .pptx .numbers .ipynb",
        "an instrument's own file": ".spc .spa .jdx .dx .opus .fcs .mzml .mzxml .cel .idat .edf",
        "a file of sequences": ".vcf .bam .fasta .fastq",
    },
    "save its rows with numpy.savez or scipy.sparse.save_npz": {
        "a pickle, and loading one could run code": ".pkl .pickle .joblib",
        "a PyTorch file, and loading one could run code": ".pt .pth .ckpt",
        "a Matrix Market file": ".mtx",
        "a Loom, NetCDF or FITS file": ".loom .nc .fits",
        "a sound or a video": ".wav .mp3 .flac .mp4 .mov .avi",
    },
    "save it as JSON Lines, with one row in each line and a name that ends in .jsonl": {
        "a JSON file": ".json"
    },
    "save the pictures as TIFF or PNG": {
        "a DICOM or NIfTI image": ".dcm .nii",
        "a microscope's or a camera's own image": ".czi .nd2 .lif .dng .cr2 .nef .arw",
        "a drawing": ".svg .psd",
    },
    "unpack it": {"an archive": ".tar .tgz .7z .rar .zst .lz4"},
    "give the data instead": {
        "a model": ".skops .onnx .pmml .pb .tflite .keras .mlmodel .gguf",
    },
}
_NOT_READ = {
    suffix: (name, cure)
    for cure, formats in _BY_CURE.items()
    for name, suffixes in formats.items()
    for suffix in suffixes.split()
    if suffix not in (*TABLES, *ARRAYS)
}
_LIKE_COLUMNS = (".tab", ".dat", ".data", ".arrow", ".ipc")  # as in `raw.data`
_PLAINLY_FILES = (*set(TABLES).difference(_LIKE_COLUMNS), ".gz", ".npy", ".npz")
KNOWN = {*PACKED, *TABLES, *ARRAYS, *IMAGES, *_NOT_READ}


def suffix_of(path: Path) -> str:
    """That of the content, if the file is compressed. A folder can only be a Parquet table."""
    if path.is_dir():
        return PARQUET[0]
    return (path.with_suffix("") if path.suffix.lower() in PACKED else path).suffix.lower()


def parquet_parts(path: Path) -> list[Path]:
    """The files of a table that Spark or Arrow wrote as a folder, without their markers."""
    if not path.is_dir():
        return [path]
    if any((path / log).exists() for log in ("_delta_log", ".hoodie")):
        raise LowdimError(
            f"{path} is a Delta or Hudi table, whose files also hold deleted rows.",
            "save it as plain Parquet",
        )
    folders = [path]
    for folder in folders:  # a partition, as in `year=2024`
        folders += [inner for inner in folder.glob("*=*") if inner.is_dir()]
    files = (file for folder in folders for file in folder.iterdir() if file.is_file())
    return sorted(f for f in files if f.suffix.lower() in PARQUET and f.name[0] not in "._")


def names_a_file(value: object, home: Path) -> bool:
    """For an option that may also name a column or an array, such as `mg/L` or `obsm/X_pca`."""
    if type(value) is not str:
        return isinstance(value, Path)
    is_path = value.startswith(("./", "../", "/", "~/"))
    is_there = "." in value and len(value) < 250 and (home / value).is_file()
    return is_path or is_there or value.lower().endswith(_PLAINLY_FILES)


def refuse_by_name(path: Path) -> None:
    if known := _NOT_READ.get(suffix_of(path)):
        raise LowdimError(f"lowdim does not read {path}, which is {known[0]}.", known[1])


def check_written_as(path: Path, *suffixes: str) -> None:
    """Refuse a name that promises another format than the ones that would be written."""
    if path.suffix.lower() in KNOWN.difference(suffixes):
        raise LowdimError(
            f"{path} would be no {path.suffix} file. End the name in {' or '.join(suffixes)}."
        )
