"""Reading treebanks, their sequences, and EVALB's counts."""

import gzip
import json
import random
import re
from collections import Counter

import nltk
import pytest

from multirun_designs import UserError
from nmt_lab.cli.main import main
from nmt_lab.compose import compose
from nmt_lab.data.normalise import Normaliser
from nmt_lab.data.prepare import prepare
from nmt_lab.data.tokenizer import BracketTokenizer, Tokenizer, WordTokenizer
from nmt_lab.metrics import Scorer
from nmt_lab.symbols import DEEPEST
from nmt_lab.trees.evalb import Counts, count
from nmt_lab.trees.penn import Malformed, read_tree, read_trees
from nmt_lab.trees.tree import Tree
from nmt_lab.trees.vocabulary import word_tokens

PLAIN = Normaliser("en", nfkc=False, quotes=False, lowercase=False)
CAT = "(TOP (S (NP (DT The) (NN cat)) (VP (VBD was) (VP (VBN fed))) (. .)))"
AS_IN_THE_TREEBANK = """\
*x* A licence (in brackets) *x*

( (S
    (NP-SBJ-1 (DT The) (NN cat) )
    (VP=2 (VBD was)
      (VP (VBN fed)
        (S (NP (-NONE- *-1) ))))
    (. .) ))
"""
AWKWARD = ["XX", "TOP", "-LRB-", "<s>", "a\\", "#", "ışık", "%", "3\\/4", "-NONE-"]


def random_tree(rng, depth=0):
    if depth and rng.random() < 0.2 * depth:
        return nltk.Tree(rng.choice(["NN", ",", "-LRB-", "PRP$"]), [rng.choice(AWKWARD)])
    children = [random_tree(rng, depth + 1) for _ in range(rng.randint(1, 3))]
    return nltk.Tree(rng.choice(["S", "NP", "XX", "ADVP|PRT"]) if depth else "TOP", children)


def brackets(tree):
    """NLTK's tree on one line, by our own hand: it prints a last backslash as an escape."""
    if isinstance(tree, str):
        return f"{tree} "
    return f"({tree.label()} {' '.join(map(brackets, tree))})"


def test_trees_come_back_unchanged_from_their_sequences():
    rng = random.Random(0)
    originals = [random_tree(rng) for _ in range(200)]
    trees = [read_tree(brackets(each)) for each in originals]
    tokenizer = BracketTokenizer.learn(map(str, trees), PLAIN)
    ids = tokenizer.encode(list(map(str, trees)))
    untagged = tokenizer.decode(ids, [tree.sentence for tree in trees])
    for original, tree, line in zip(originals, trees, untagged, strict=True):
        assert nltk.Tree.fromstring(str(tree)) == original
        for leaf in original.subtrees(lambda each: each.height() == 2):
            leaf.set_label("XX")
        assert nltk.Tree.fromstring(line) == original


def test_the_sequence_is_that_of_vinyals():
    sequence = " ".join(read_tree(CAT).sequence)
    assert sequence == "(S (NP XX XX )NP (VP XX (VP XX )VP )VP XX )S"


@pytest.mark.parametrize(
    "text",
    [
        AS_IN_THE_TREEBANK,
        CAT[5:-1],
        f"({CAT})",
        CAT.replace("TOP", "ROOT"),
        f"(TOP {CAT.replace('TOP', 'ROOT')})",
        f"<S ID=1>\n<HEADLINE> A cat (fed) </HEADLINE>\n{CAT}\n</S>",
        CAT.replace(" (", "("),
        CAT.replace("(", "(\n\t"),
    ],
)
def test_every_layout_gives_the_same_tree(text):
    assert [str(tree) for _, tree in read_trees(2 * text.split("\n"))] == [CAT, CAT]


def nested(depth):
    return "(S " * depth + "(NN x)" + ")" * depth


@pytest.mark.parametrize(
    ("bad", "problem"),
    [
        (CAT[5:-2], "lacks a closing bracket"),
        (CAT + ")", "a closing bracket too many"),
        ("The cat sat.", "the text The stands outside"),
        (f"<s> {CAT} </s>", "the text <s> stands outside"),
        ("(S (NP the cat))", "the word cat without a tag"),
        ("(S\n(NP (NN cat)) sat)", r"sat without a tag .*see line 3"),
        ("(S (NP) (NN cat))", r"nothing in \(NP\)"),
        ("( (S (NN cat))\n( (S (NN dog)) )", "without a label, or is not closed"),
        (nested(DEEPEST + 1), f"more than {DEEPEST} deep"),
        ("(S " * 100_000, f"more than {DEEPEST} deep"),
    ],
    ids=lambda text: text[:20],
)
def test_a_malformed_tree_names_its_line(bad, problem):
    with pytest.raises(Malformed, match=problem) as error:
        list(read_trees([CAT, *bad.split("\n"), CAT[5:-1]]))
    assert error.value.line == 2


def test_the_deepest_tree_can_be_written_and_read_again():
    tree = read_tree(nested(DEEPEST))
    assert read_tree(str(tree)) == tree and nltk.Tree.fromstring(str(tree)).leaves() == ["x"]


def test_a_folder_is_read_like_one_file_and_a_fault_names_its_file(tmp_path):
    texts = [AS_IN_THE_TREEBANK.replace("cat", f"cat{n}") for n in range(20)]
    (tmp_path / "all.txt.gz").write_bytes(gzip.compress("".join(texts).encode("utf-16")))
    for number, text in enumerate(texts):
        (section := tmp_path / "wsj" / f"0{number // 10}").mkdir(parents=True, exist_ok=True)
        (section / f"WSJ_{number:04}.MRG").write_bytes(text.replace("\n", "\r\n").encode())
    (tmp_path / "wsj" / "README").write_text("Not a tree.")
    (tmp_path / "wsj" / "00").rename(tmp_path / "elsewhere")
    (tmp_path / "wsj" / "00").symlink_to(tmp_path / "elsewhere")
    (section / ".ipynb_checkpoints").mkdir()
    (section / ".ipynb_checkpoints" / "copy.mrg").write_text(CAT)

    def corpus(name):
        config = compose(["data=treebank", f"data.train='{tmp_path / name}'"])
        return prepare(config.data, config.pair)

    assert corpus("wsj").digest == corpus("all.txt.gz").digest == corpus("wsj/0[01]").digest
    (section / "WSJ_0019.MRG").write_text(texts[0] + ")")
    with pytest.raises(UserError, match=r"WSJ_0019\.MRG, line 9: a closing bracket too many"):
        corpus("wsj")


def test_every_word_is_one_token_and_a_rare_one_shows_its_ending(tmp_path):
    sentences = ["the cat sings"] * 3 + ["walking", "talking", "eating", "<s> <s> <s>"]
    WordTokenizer.learn(sentences, 100, PLAIN).save(tmp_path / "words.json")
    tokenizer = Tokenizer.load(tmp_path / "words.json")
    (ids,) = tokenizer.encode(["The  cat\tjumping <s> 猫 ("])
    assert tokenizer.pieces(ids) == [" the", " cat", "<a…ing>", " <s>", "<unk>", "<unk>"]
    assert len(word_tokens(Counter({f"w{n}": 5 for n in range(999)}), 50)) <= 50


@pytest.mark.parametrize(
    ("parsed", "counts"),
    [
        ("(S (NP (X we)) (X ,) (VP (X gave) (ADVP (X up)) (X .)))", (4, 4, 4)),
        ("(S (NP (NP (X we) (X ,))) (X gave) (X up) (NP (X .)))", (3, 4, 2)),
        ("(VP (X we) (X ,) (X gave) (X up) (X .))", (1, 4, 0)),
        ("(())", (0, 4, 0)),
    ],
)
def test_brackets_are_counted_as_by_collins(parsed, counts):
    gold = read_tree("( (S (NP-SBJ (PRP we)) (, ,) (VP (VBD gave) (PRT (RP up))) (. .)) )")
    assert count(gold, read_tree(parsed)) == Counts(*counts)


@pytest.mark.parametrize("sentence", ["a", "a b", "a b c d"])
def test_the_baseline_branches_to_the_right(sentence):
    tree, size = read_tree(str(Tree.right_branching(sentence))), len(sentence.split())
    spans = sorted(span for _, *span in tree.constituents())
    assert tree.sentence == sentence and spans == [[n, size] for n in range(max(1, size - 1))]


def test_the_scores_are_those_that_evalb_printed(shared, capsys):
    folder = shared / "data" / "corpora" / "craft" / "evalb"
    assert main(["evalb", str(folder / "gold.mrg"), str(folder / "parsed.mrg"), "--json"]) == 0
    ours, theirs = json.loads(capsys.readouterr().out), (folder / "expected.txt").read_text()
    printed = re.findall(r"(?:Recall|Precision|FMeasure|Complete match) += +(\S+)", theirs)
    names = ("recall", "precision", "f1", "exact")
    assert [f"{part[n]:.2f}" for part in (ours, ours["up_to_40_words"]) for n in names] == printed

    gold, parsed = ((folder / f"{n}.mrg").read_text().splitlines() for n in ("gold", "parsed"))
    rows = [cells for cells in map(str.split, theirs.splitlines()) if len(cells) == 12]
    expected = [[int(row[n]) for n in (7, 6, 5)] for row in rows if row[0].isdigit()]
    assert Scorer(gold, "ptb", names=["f1"]).statistics(parsed)["f1"].tolist() == expected


@pytest.mark.parametrize(
    ("parsed", "status", "told"),
    [
        (
            [CAT, CAT.replace("cat", "dog")],
            2,
            r"parsed, line 2: .*gold, line 2: dog stands for cat",
        ),
        ([CAT], 2, "2 gold trees, but 1 parsed"),
        ([CAT, "(())"], 0, r"All +2 +50\.00 +100\.00 +66\.67"),
    ],
)
def test_evalb_drops_no_sentence(tmp_path, capsys, parsed, status, told):
    (tmp_path / "gold").write_text(f"{CAT}\n{CAT}\n")
    (tmp_path / "parsed").write_text("\n".join(parsed))
    assert main(["evalb", str(tmp_path / "gold"), str(tmp_path / "parsed")]) == status
    assert re.search(told, "".join(capsys.readouterr()))


def test_evalb_refuses_a_parser_s_trees_as_gold(tmp_path, capsys):
    (tmp_path / "gold").write_text(CAT)
    (tmp_path / "parsed").write_text(str(Tree.right_branching(read_tree(CAT).sentence)))
    assert main(["evalb", str(tmp_path / "parsed"), str(tmp_path / "gold")]) == 2
    assert "Name the gold trees first" in capsys.readouterr().err


def test_a_treebank_given_as_parallel_text_is_recognised(tmp_path, capsys):
    (tmp_path / "train.mrg").write_text(CAT)
    assert main(["corpus", str(tmp_path / "train.mrg")]) == 2
    assert "Type data=treebank" in capsys.readouterr().err
