import random
import subprocess

from multirun_designs.shell import command_line


def test_hydras_quotes_stay_readable():
    line = command_line(["seed=1,2", "data.train='a b/*.tsv'"])
    assert line == '''seed=1,2 "data.train='a b/*.tsv'"'''


def test_a_shell_gets_every_word_back():
    draw = random.Random(1)
    words = ["".join(draw.choices("a'' \"$`\\!*(;#~ç\n", k=draw.randrange(6))) for _ in range(500)]
    line = command_line(["printf", r"%s\0", *words])
    printed = subprocess.run(["sh", "-c", line], capture_output=True, check=True).stdout
    assert printed.decode().split("\0")[:-1] == words
