"""The real download code, against a server on localhost that is laid out like the public ones."""

import gzip
import hashlib
import io
import socket
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from multirun_designs.errors import UserError
from nmt_lab.compose import compose
from nmt_lab.data.named import PINNED
from nmt_lab.data.prepare import check, prepare

TATOEBA = "/OPUS-Tatoeba/v2023-04-12/moses/de-tr.txt.zip"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requested.append(self.path)
        if stated := self.server.stated.get(self.path):  # as Hugging Face does for a large file
            self.send_response(302)
            self.send_header("X-Linked-Etag", f'"{stated}"')
            self.send_header("Location", f"{self.path}?stored")
            return self.end_headers()
        body = self.server.files.get(self.path.removesuffix("?stored"))
        if body is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body) + self.server.withheld))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.files, running.requested, running.withheld = {}, [], 0
        running.stated = {}
        running.url = f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


def side(pairs, index):
    return "".join(pair[index] + "\n" for pair in pairs).encode()


def opus_zip(corpus, first, second, pairs):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for index, language in enumerate([first, second]):
            archive.writestr(f"{corpus}.{first}-{second}.{language}", side(pairs, index))
        archive.writestr(f"{corpus}.{first}-{second}.xml", "<cesAlign/>")
        archive.writestr("README", "Corpus Name: " + corpus)
    return data.getvalue()


def downloaded(tmp_path):
    files = (path for path in (tmp_path / "cache").rglob("*") if path.is_file())
    return [path.name for path in files if path.suffix != ".lock"]


def test_tatoeba_downloads_once_for_both_directions(server, settings, numbered, capsys):
    server.files[TATOEBA] = opus_zip("Tatoeba", "de", "tr", numbered(50))
    config = settings("tatoeba", url=server.url)
    check(config, "de-tr")
    assert server.requested == []
    forward, backward = prepare(config, "de-tr"), prepare(config, "tur-deu")
    assert server.requested == [TATOEBA]
    assert tuple(forward.examples[0]) == tuple(backward.examples[0][::-1]) == numbered(1)[0]
    assert "CC BY 2.0 FR" in forward.description and not forward.private
    assert "100%" in capsys.readouterr().err


def test_tatoeba_has_chinese_as_cmn(server, settings, numbered):
    server.files[TATOEBA.replace("de-tr", "cmn-en")] = opus_zip(
        "Tatoeba", "cmn", "en", numbered(50)
    )
    corpus = prepare(settings("tatoeba", url=server.url), "en-zh")
    assert corpus.pair == "en-zh" and tuple(corpus.examples[0]) == numbered(1)[0][::-1]


def test_a_download_can_be_forbidden(server, settings):
    with pytest.raises(UserError, match="has not been downloaded"):
        prepare(settings("tatoeba", url=server.url), "de-tr", download=False)
    assert server.requested == []


def test_a_file_that_changes_after_its_first_use_is_refused(server, settings, numbered, tmp_path):
    first, second = (opus_zip("Tatoeba", "de", "tr", numbered(size)) for size in (50, 60))
    config, place = settings("tatoeba", url=server.url), tmp_path / f"cache/downloads/opus{TATOEBA}"
    server.files[TATOEBA] = first
    prepare(config, "de-tr")
    record = place.with_suffix(".zip.sha256")
    assert record.read_text().split() == [hashlib.sha256(first).hexdigest(), place.name]
    place.write_bytes(second)
    with pytest.raises(UserError, match="has changed since its first use"):
        prepare(config, "de-tr")
    place.unlink()
    server.files[TATOEBA] = second
    with pytest.raises(UserError, match="has changed since its first use"):
        prepare(config, "de-tr")
    assert not place.exists()
    record.unlink()
    assert len(prepare(config, "de-tr").train) == 48


@pytest.mark.parametrize("pinned", [True, False])
def test_the_publishers_checksum_decides(pinned, server, settings, numbered, tmp_path, monkeypatch):
    right, wrong = (opus_zip("Tatoeba", "de", "tr", numbered(size)) for size in (50, 60))
    where, key = (PINNED, server.url + TATOEBA) if pinned else (server.stated, TATOEBA)
    monkeypatch.setitem(where, key, hashlib.sha256(right).hexdigest())
    config, server.files[TATOEBA] = settings("tatoeba", url=server.url), wrong
    with pytest.raises(UserError, match=f"the publisher's is {where[key]}"):
        prepare(config, "de-tr")
    assert downloaded(tmp_path) == []
    server.files[TATOEBA] = right
    assert len(prepare(config, "de-tr").train) == 40


def test_the_pins_are_those_of_multi30k(shared, settings):
    files = (shared / "data/corpora/multi30k").glob("*.gz")
    url = settings("multi30k").url
    assert {f"{url}/{f.name}": hashlib.sha256(f.read_bytes()).hexdigest() for f in files} == PINNED


def test_any_opus_corpus(server, settings, numbered):
    address = "/OPUS-TED2020/v1/moses/en-pt_br.txt.zip"
    server.files[address] = opus_zip("TED2020", "en", "pt_br", numbered(50))
    corpus = prepare(settings("opus", url=server.url, corpus="TED2020", version="v1"), "pt_br-en")
    assert tuple(corpus.examples[0]) == numbered(1)[0][::-1]


def test_multi30k_keeps_its_own_splits(server, settings, numbered):
    splits = {"train": numbered(30), "val": numbered(4, 50), "test_2016_flickr": numbered(5, 60)}
    for stem, pairs in splits.items():
        for index, language in enumerate(["en", "de"]):
            server.files[f"/{stem}.{language}.gz"] = gzip.compress(side(pairs, index))
    corpus = prepare(settings("multi30k", url=server.url), "en-de")
    assert (len(corpus.train), len(corpus.valid), len(corpus.test)) == (30, 4, 5)


def test_settings_for_your_own_file_leave_the_download_alone(server, settings, numbered, write):
    server.files[TATOEBA] = opus_zip("Tatoeba", "de", "tr", numbered(50))
    test = write("a.tsv", "Işık.\tLicht.\n".encode("cp1254"))
    options = {"encoding": "cp1254", "columns": (2, 1)}
    corpus = prepare(settings("tatoeba", url=server.url, test=test, read=options), "de-tr")
    assert tuple(corpus.examples[0]) == numbered(1)[0] and corpus.test.references == ["Işık."]


@pytest.mark.parametrize(("language", "shards"), [("de", 3), ("fr", 30)])
def test_wmt14(language, shards, server, settings, numbered):
    parts = {f"train-{i:05}-of-{shards:05}": numbered(2, 2 * i) for i in range(shards)}
    parts |= {"validation-00000-of-00001": numbered(3, 80), "test-00000-of-00001": numbered(4, 90)}
    for name, pairs in parts.items():
        data = io.BytesIO()
        rows = [{"translation": {language: target, "en": source}} for source, target in pairs]
        pq.write_table(pa.Table.from_pylist(rows), data)
        server.files[f"/{language}-en/{name}.parquet"] = data.getvalue()
    corpus = prepare(settings("wmt14", url=server.url), f"en-{language}")
    assert (len(corpus.train), len(corpus.valid), len(corpus.test)) == (2 * shards, 3, 4)
    assert corpus.valid.references == [target for _, target in numbered(3, 80)]


def test_the_wmt14_preset():
    config = compose(["data=wmt14"])
    data = config.data
    assert (config.pair, data.joint_vocab, data.vocab_size) == ("en-de", True, 32768)
    assert data.clean.max_tokens == 176


@pytest.mark.parametrize(
    ("body", "withheld", "message"),
    [(None, 0, "answered 404"), (b"PK", 999, "broke off"), (b"<html>", 0, "not a whole .zip")],
)
def test_a_broken_download_leaves_nothing(
    body, withheld, message, server, settings, numbered, tmp_path
):
    config = settings("tatoeba", url=server.url)
    server.files[TATOEBA], server.withheld = body, withheld
    with pytest.raises(UserError, match=message):
        prepare(config, "de-tr")
    assert downloaded(tmp_path) == []
    server.files[TATOEBA], server.withheld = opus_zip("Tatoeba", "de", "tr", numbered(50)), 0
    assert len(prepare(config, "de-tr").train) == 40


def test_without_a_network_the_message_says_what_to_put_where(settings, numbered, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        config = settings("tatoeba", url=url)
        with pytest.raises(UserError, match="no connection") as refusal:
            prepare(config, "de-tr")
        place = tmp_path / f"cache/downloads/opus{TATOEBA}"
        assert str(refusal.value).endswith(f"{url}{TATOEBA}\n    as {place}")
        place.write_bytes(opus_zip("Tatoeba", "de", "tr", numbered(50)))
        assert len(prepare(config, "de-tr").train) == 40
