"""CSV tables in which text stays text when a spreadsheet opens them."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv

FORMULA_START = r"^['=+\-@\t\r]"
TEXT_COLUMNS = ("symbol", "best_rule", "rule", "verdict", "side", "reason")


def to_csv(table: pd.DataFrame) -> bytes:
    """Text that could pass for a formula gains a leading apostrophe."""
    columns = {}
    for name, column in table.items():
        if pd.api.types.is_string_dtype(column.dtype):
            column = column.astype("str")
            column = column.mask(column.str.contains(FORMULA_START), "'" + column)
        columns[name] = pa.array(column, from_pandas=True)
        if column.dtype.kind == "M":
            known = column.dropna()
            if (known == known.dt.normalize()).all():
                columns[name] = columns[name].cast(pa.date32())
            elif (known == known.dt.floor("s")).all():
                columns[name] = columns[name].cast(pa.timestamp("s"))
    written = pa.BufferOutputStream()
    written.write((",".join(columns) + "\n").encode())
    # Arrow writes stray memory for a column whose first chunk is empty, as joining tables can leave it.
    whole = pa.table(columns).combine_chunks()
    csv.write_csv(whole, written, csv.WriteOptions(include_header=False))
    return written.getvalue().to_pybytes()


def read_csv(path: Path) -> pd.DataFrame:
    times = dict.fromkeys(("time", "entry_time", "exit_time"), pa.timestamp("ns"))
    types = dict.fromkeys(TEXT_COLUMNS, pa.string()) | times
    table = csv.read_csv(
        path,
        parse_options=csv.ParseOptions(newlines_in_values=True),
        convert_options=csv.ConvertOptions(column_types=types),
    )
    empty = [field.name for field in table.schema if pa.types.is_null(field.type)]
    frame = table.to_pandas().astype(dict.fromkeys(empty, float))
    texts = [field.name for field in table.schema if pa.types.is_string(field.type)]
    return frame.assign(**{name: frame[name].str.removeprefix("'") for name in texts})
