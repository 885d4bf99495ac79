"""A small study of each kind of design, in which A raises y."""

from dataclasses import replace
from itertools import product

import numpy as np

from benchmarks.surfaces import ranges, spec_of, table_of
from multirun_designs.design import central_composite, definitive, fraction
from multirun_designs.study.run import Record, Result, Run
from multirun_designs.study.study import Manifest, Study

SPLITS = [(32, 32), (8, 56), (16, 48), (56, 8)]
KINDS = {
    "fraction": lambda: (table_of(fraction(4, 8).points), "auto"),
    "list": lambda: (table_of(SPLITS), "list"),
    "levels": lambda: (table_of(list(product((1, 2, 3), ("pre", "post"))), seed=[1, 2]), "auto"),
    "surface": lambda: (table_of(central_composite(ranges(2))), "surface"),
    "screening": lambda: (table_of(definitive(ranges(4))), "surface"),
}


def study_of(kind, folder, **fields):
    table, model = KINDS[kind]()
    table["y"] = 3 * table["A"] + np.random.default_rng(0).normal(0, 0.1, len(table))
    spec = replace(spec_of(table, model), program=("python", "app.py"), **fields)
    names = [name for name in table if name != "y"]
    keys = {name: name for name in names}
    Study(folder, Manifest(spec=spec, keys=keys, commands=(spec.arguments,))).save()
    for number, row in enumerate(table.to_dict("records")):
        run = Run(folder / "runs" / f"run-{number}")
        run.register(Record(labels={name: row[name] for name in names}, settings={"depth": 2}))
        run.finish(Result(status="done", values={"y": row["y"]}))
    return folder
