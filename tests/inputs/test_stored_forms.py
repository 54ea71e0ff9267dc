"""Forms in which a file holds other rows or values than it seems to."""

import json
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import evalreport
from tests.frames import evaluated, scored, spec_for
from tests.inputs.folder import BY_ID, SCORED, probability

ROWS = "y,s\n1,0.9\n0,0.1\n"


@pytest.mark.parametrize("path", ["t", "t/**/*.csv", "t/data", "t/data/day=1"])
@pytest.mark.parametrize(
    ("log", "name"),
    [("_delta_log/0.json", "Delta"), (".hoodie/hoodie.properties", "Hudi"), ("metadata/v1.metadata.json", "Iceberg")],
)
def test_a_versioned_table_is_refused_by_name(folder, path, log, name):
    folder.write("t/data/day=1/part-0.csv", ROWS)
    folder.write(f"t/{log}", "{}")
    assert name in folder.refusal(dataset={"path": path}, model=SCORED)


def test_an_index_note_for_other_rows_gives_no_ids(folder):
    table = pa.Table.from_pandas(pd.DataFrame({"s": [0.1, 0.2, 0.3]}).rename_axis("id"))
    pq.write_table(table.slice(1), "m.parquet")
    model = {"path": "m.parquet", **SCORED}
    assert "no column 'id'" in folder.refusal("id,y\n0,1\n1,0\n2,1\n", dataset=BY_ID, model=model, missing="drop")


def test_a_merged_cell_holds_its_value_in_every_row(folder):
    book = openpyxl.Workbook()
    for row in [("region", "y", "s"), ("EU", 1, 0.9), (None, 0, 0.2), ("US", 1, 0.7)]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save("d.xlsx")
    assert probability(folder.load(dataset={"path": "d.xlsx", "where": {"region": "EU"}}, model=SCORED)) == [0.9, 0.2]


def test_a_date_keeps_its_whole_day(folder):
    text = "ts,y,s\n2026-03-01,1,0.1\n2026-03-01T23:59:00,0,0.2\n2026-03-02 00:00,1,0.3\n"
    assert probability(folder.load(text, dataset={"where": {"ts": "2026-03-01"}}, model=SCORED)) == [0.1, 0.2]


def test_periods_are_named_as_pandas_prints_them(project):
    frame = scored(4, m=1).assign(month=pd.period_range("2024-01", periods=2, freq="M").repeat(2))
    frame.to_parquet("d.parquet")
    project.write("spec.yaml", json.dumps(spec_for("d.parquet", ["m"], slices=["month"])))
    # In a process of its own, where pandas has not yet told Arrow of its types.
    assert project.spawn("run", "spec.yaml", "--out", "out", "--format", "csv").wait() == 0
    assert set(pd.read_csv("out/metrics.csv").slice.dropna()) == {"month=2024-01", "month=2024-02"}
    assert evaluated(frame, ["m"], slices=["month"]).datasets[0].slices[0].slice == {"month": "2024-01"}


def test_decimal_ids_are_plain_numbers(folder):
    folder.write("d.parquet", {"id": pa.array([Decimal(0), Decimal(10)], pa.decimal128(38, 10)), "y": [1, 0]})
    loaded = folder.load(None, "id,s\n10,0.2\n0,0.9\n", dataset={"path": "d.parquet", **BY_ID}, model=SCORED)
    assert probability(loaded) == [0.9, 0.2]


def test_a_stray_cell_is_named_and_mere_formatting_is_not(folder):
    book = openpyxl.Workbook()
    for row in [("y", "s"), (1, 0.9), (0, 0.2)]:
        book.active.append(row)
    book.active["Z1048576"].number_format = "0.00"
    book.create_sheet("notes")["Z1048575"] = "x"
    book.save("d.xlsx")
    assert probability(folder.load(dataset={"path": "d.xlsx", "sheet": "Sheet"}, model=SCORED)) == [0.9, 0.2]
    with pytest.raises(evalreport.Refusal, match="'notes' has a value in cell Z1048575"):
        folder.load(dataset={"path": "d.xlsx"}, model=SCORED)
