"""check_tables.py FOLDER: pyarrow reads FOLDER's three exports, and they agree with report -R.

FOLDER holds raw.txt (report -R -t), events.json, csv/ and parquet/.
"""
import collections
import json
import re
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet

LINE = re.compile(r"-(\d+) +\[(\d+)\]-0x[0-9a-f]+ +(\d+)\.(\d{9}): (\w+): +(.*)")
DIGITS = re.compile(r"(?:^| )(\w+)=(-?(?:0|[1-9]\d*))(?= \w+=|$)")


def arrow_type(name):
    return pa.list_(arrow_type(name[:-2])) if name.endswith("[]") else getattr(pa, name)()


def report_values(path):
    """For each event: its times, CPUs and pids, and the fields that are always bare digits."""
    found = collections.defaultdict(lambda: collections.defaultdict(list))
    for line in path.read_text(errors="replace").split("\n"):
        if match := LINE.search(line):
            pid, cpu, seconds, fraction, event, fields = match.groups()
            common = [("common_time", seconds + fraction), ("common_cpu", cpu), ("common_pid", pid)]
            for name, value in common + DIGITS.findall(fields):
                found[event][name].append(value)
    return {e: {n: v for n, v in f.items() if len(v) == len(f["common_pid"])} for e, f in found.items()}


def has_sum(printed, total, bits):
    """Like upstream's, report -R takes a field's sign and base from its print format."""
    bases = (10, 16) if re.search("[89]", "".join(printed)) else (10, 16, 8)
    return any((sum(int(text, base) for text in printed) - total) % 2**bits == 0 for base in bases)


def from_csv(path, columns):
    types = {n: pa.string() if t.endswith("[]") else arrow_type(t) for n, t in columns.items()}
    table = pyarrow.csv.read_csv(path, parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True),
                                 convert_options=pyarrow.csv.ConvertOptions(column_types=types)).to_pydict()
    for name, kind in columns.items():
        if kind.endswith("[]"):
            table[name] = [json.loads(cell) for cell in table[name]]
        elif kind == "string":
            assert not any(cell.startswith(("=", "+", "-", "@")) for cell in table[name])
            table[name] = [cell.removeprefix("'") for cell in table[name]]
    return table


def from_json(lines, table):
    common = {n.removeprefix("common_"): arrow_type(t) for n, t in list(table["columns"].items())[:8]}
    own = pa.struct({n: arrow_type(t) for n, t in list(table["columns"].items())[8:]})
    options = pyarrow.json.ParseOptions(explicit_schema=pa.schema({**common, table["name"]: own}))
    read = pyarrow.json.read_json(pa.BufferReader(b"".join(lines)), parse_options=options)
    fields = read[table["name"]].combine_chunks()
    return {**{"common_" + n: read[n].to_pylist() for n in common},
            **{f.name: fields.field(f.name).to_pylist() for f in own}}


def main(folder):
    tables = json.loads((folder / "parquet/schema.json").read_text())["tables"]
    printed = report_values(folder / "raw.txt")
    assert {t["name"] for t in tables} - {"lost"} == set(printed)
    lines = collections.defaultdict(list)
    for line in (folder / "events.json").open("rb"):
        lines[re.search(rb',"event":"(\w+)"', line)[1].decode()].append(line)
    assert pyarrow.json.read_json(folder / "events.json").num_rows == sum(t["rows"] for t in tables)

    compared = 0
    for table in tables:
        name, columns = table["name"], table["columns"]
        parquet = pyarrow.parquet.ParquetFile(folder / f"parquet/{name}.parquet").read()
        assert parquet.schema.types == [arrow_type(t) for t in columns.values()], name
        values = parquet.to_pydict()
        assert values == from_csv(folder / f"csv/{name}.csv", columns), name
        assert values == from_json(lines[name], table), name
        for column, texts in printed.get(name, {}).items():
            assert parquet.num_rows == len(texts), name
            if bits := re.fullmatch(r"u?int(\d+)", columns.get(column, "")):
                assert has_sum(texts, sum(values[column]), int(bits[1])), (name, column)
                compared += 1
    print(len(tables), "tables,", compared, "sums")


main(Path(sys.argv[1]))
