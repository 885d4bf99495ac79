from pathlib import Path

import nbformat
from nbclient import NotebookClient

from benchmarks.report import NOTE, simulate

NOTEBOOK = Path(__file__).parents[2] / "notebooks" / "effects.ipynb"


def test_the_notebook_runs_on_its_example_and_then_on_a_study(tmp_path, monkeypatch):
    monkeypatch.delenv("STUDY", raising=False)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    study = simulate(tmp_path / "study", ["en-tr"], [1])
    notebook, again = (nbformat.read(NOTEBOOK, as_version=4) for _ in range(2))
    first = len(notebook.cells)
    name_it = nbformat.v4.new_code_cell(f"os.environ['STUDY'] = {str(study)!r}")
    for cell in again.cells:
        cell.id += "-again"
    notebook.cells += [name_it, *again.cells]
    beside_it = {"metadata": {"path": NOTEBOOK.parent}}
    NotebookClient(notebook, timeout=120, resources=beside_it).execute()

    for cells, label in ((notebook.cells[:first], "Tatoeba pairs"), (again.cells, NOTE)):
        outputs = [output for cell in cells for output in cell.get("outputs", [])]
        assert sum("image/png" in output.get("data", {}) for output in outputs) == 4
        conclusions = "".join(output.text for output in cells[-1].outputs)
        assert label in conclusions
        assert "Changing tgt_embed from 48 to 96 raises" in conclusions
