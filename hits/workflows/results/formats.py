"""Writing an export as CSV, Parquet or NPZ, by the path's suffix."""

from itertools import islice
from pathlib import Path
from typing import Any

from hits.workflows.results.exports import Table

FORMATS = ("csv", "parquet", "npz")
BATCH = 20_000


def write(table: Table, path: Path) -> None:
    if path.suffix == ".csv":
        from analysis.tables import write_csv

        with path.open("w", encoding="utf-8", newline="") as file:
            file.writelines(write_csv(table.header, table.rows))
    elif path.suffix == ".parquet":
        from pyarrow import parquet

        parquet.write_table(_arrow(table), path)
    else:
        _write_npz(_arrow(table), path)


def _write_npz(table: Any, path: Path) -> None:
    """The actions' columns form one matrix. Nothing in the file needs pickle to be read."""
    import numpy as np
    import pyarrow as pa

    from analysis.tables.actions import EXPORT_COLUMNS

    def array(name: str) -> np.ndarray:
        column = table[name]
        if pa.types.is_string(column.type):
            return column.to_numpy().astype(str)
        return (column.cast(pa.float64()) if column.null_count else column).to_numpy()

    actions = [name for name in table.column_names if name not in EXPORT_COLUMNS]
    arrays = {name: array(name) for name in table.column_names if name in EXPORT_COLUMNS}
    arrays |= {"actions": np.array(actions), "scores": np.column_stack([*map(array, actions)])}
    np.savez_compressed(path, allow_pickle=False, **arrays)


def _arrow(table: Table) -> Any:
    import pyarrow as pa

    rows, parts = iter(table.rows), []
    while batch := list(islice(rows, BATCH)):
        parts.append(pa.table(list(map(list, zip(*batch, strict=True))), table.header))
    if not parts:
        return pa.table([pa.array([], pa.float64())] * len(table.header), table.header)
    return pa.concat_tables(parts, promote_options="permissive")
