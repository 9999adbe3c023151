"""Run the cases named in the arguments, or all of them."""

import sys

from benchmarks import (
    auto,
    cluster,
    cuda,
    embeddings,
    estimators,
    measure,
    pipeline,
    reading,
    report,
    scale,
    svc,
    tenfold,
)
from lowdim.terminal import plain_errors

CASES = {
    "tables": auto.wide_tables,
    "known": auto.known_problems,
    "single": auto.single_models,
    "large": auto.large,
    "encoders": embeddings.encoders,
    "items": embeddings.whole_runs,
    "compress": embeddings.compression,
    "small": svc.small,
    "svc": svc.large,
    "pca": estimators.pca,
    "fuzzy": estimators.fuzzy_tree,
    "reading": reading.tables,
    "copies": reading.near_copies,
    "start": pipeline.start_up,
    "pipeline": pipeline.whole_run,
    "sweep": pipeline.sweep,
    "map": report.cost,
    "drawing": report.drawing,
    "memory": scale.memory,
    "growth": scale.svc_growth,
    "tenfold": tenfold.jobs,
    "traffic": cluster.traffic,
    "cluster": cluster.overhead,
    "cuda": cuda.estimators,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - CASES.keys():
        sys.exit(f"There is no case {unknown.pop()}. Choose from: {', '.join(CASES)}.")
    with plain_errors():
        print(measure.machine(), flush=True)
        for name in sys.argv[1:] or CASES:
            print(f"\n### {name}\n", flush=True)
            measure.print_table(CASES[name]())
