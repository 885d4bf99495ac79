"""The notebook on its example and on every kind of design, all in one kernel."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

from tests.designs.kinds import KINDS, study_of

NOTEBOOK = Path(__file__).parents[2] / "notebooks" / "effects.ipynb"
FIGURES = {"example": 5, "fraction": 5, "list": 2, "levels": 4, "surface": 4, "screening": 4}


def test_no_cell_is_blank_on_any_kind_of_design(tmp_path, monkeypatch):
    monkeypatch.delenv("RESPONSE", raising=False)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    studies = {"example": ""} | {kind: study_of(kind, tmp_path / kind) for kind in KINDS}
    notebook, parts = nbformat.v4.new_notebook(), {}
    for kind, study in studies.items():
        parts[kind] = [c for c in nbformat.read(NOTEBOOK, 4).cells if c.cell_type == "code"]
        for cell in parts[kind]:
            cell.id += kind
        name_it = f"import os; os.environ['STUDY'] = {str(study)!r}"
        notebook.cells += [nbformat.v4.new_code_cell(name_it), *parts[kind]]
    beside_it = {"metadata": {"path": NOTEBOOK.parent}}
    NotebookClient(notebook, timeout=120, resources=beside_it).execute()

    figures = {}
    for kind, cells in parts.items():
        outputs = [output for cell in cells for output in cell.outputs]
        figures[kind] = sum("image/png" in output.get("data", {}) for output in outputs)
        assert all(cell.outputs for cell in cells if not cell.source.startswith(("import", "def")))
        assert not any("Empty DataFrame" in str(o) or o.get("name") == "stderr" for o in outputs)
        conclusions = "".join(output.text for output in cells[-1].outputs)
        assert ("Tatoeba pairs" if kind == "example" else " y") in conclusions
    assert figures == FIGURES
