import shlex
import shutil
from pathlib import Path

from nmt_lab.cli.main import main
from nmt_lab.runs import RunFolder

RELEASED = Path(__file__).parents[1] / "released" / "7a82a95" / "laptop"


def test_the_methods_come_from_the_runs_and_no_sentence_is_quoted(tmp_path, capsys):
    study = shutil.copytree(RELEASED, tmp_path / "ada")
    assert main(["paper", str(study), "--response", "valid_loss"]) == 0
    assert "recorded only its last command" in capsys.readouterr().out
    out, files = study / "paper", RunFolder(min(study.glob("runs/*")))
    methods = (out / "methods.tex").read_text("utf-8").replace(r"\textbar\allowbreak{}", "|")
    told = [
        "The primary response is validation loss.",
        "The study itself names chrF as its primary response.",
        "The corpus is synthetic",
        f"torch {files.versions()['torch']}",
        f"a beam of {files.config().decoding.beam} ",
        "Training the 2 runs took",
        *files.metrics()["signatures"].values(),
    ]
    assert [text for text in told if text not in methods] == []
    sweep, again = map(shlex.split, (out / "reproduce.sh").read_text().splitlines()[-2:])
    assert "train.epochs_of=kept" in sweep and sweep[-1] == "study.dir=study"
    assert again[3:] == ["paper", "study", "--response=valid_loss"]
    written = b"".join(path.read_bytes() for path in out.rglob("*") if path.is_file())
    assert files.samples()[0]["source"].encode() not in written and bytes(tmp_path) not in written
