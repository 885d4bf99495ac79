import pytest

from multirun_designs.errors import UserError
from multirun_designs.files import guarded, remove, write_text


def write(command, path, text, **options):
    with guarded(command, path.parent, **options):
        write_text(path, text)


def test_a_command_replaces_only_its_own_unchanged_output(tmp_path):
    path = tmp_path / "out" / "a.txt"
    write("score", path, "first")
    write("score", path, "second")
    with pytest.raises(UserError, match="--force"):
        write("heads", path, "other")
    assert path.read_text() == "second"
    path.write_text("edited")
    with pytest.raises(UserError, match="--force"):
        write("score", path, "third")
    assert path.read_text() == "edited"
    write("score", path, "third", force=True)
    write("score", path, "fourth")
    assert path.read_text() == "fourth"


def test_a_named_file_is_refused_before_any_work(tmp_path):
    (tmp_path / "mine").write_text("kept")
    with pytest.raises(UserError, match="--force"), guarded("score", None, tmp_path / "mine"):
        pytest.fail("the work began")


@pytest.mark.parametrize("name", ["results.csv", "report.html", "figures/a.pdf", "input.csv"])
def test_force_reaches_neither_a_study_s_report_nor_an_input(tmp_path, name):
    (tmp_path / "study.json").write_text("{}")
    write_text(tmp_path / name, "kept")
    with pytest.raises(UserError, match=r"Write somewhere else\.$"):
        write("analyze", tmp_path / name, "lost", force=True, inputs=[tmp_path / "input.csv"])
    assert (tmp_path / name).read_text() == "kept"


def test_an_outdated_output_stays_if_the_user_changed_it(tmp_path):
    for name in "ab":
        write("analyze", tmp_path / name, "ours")
    (tmp_path / "b").write_text("edited")
    with guarded("analyze", tmp_path, force=True):
        for name in "ab":
            remove(tmp_path / name)
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["b"]
