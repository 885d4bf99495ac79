"""Downloads, once each, and their checksums.

A file takes its name only when it is whole, of the right kind, and the one that its publisher
vouches for. Its SHA-256 is recorded beside it at first use, and a file that later differs is
refused: a study must not go on with other text under the same name.
"""

import gzip
import re
import sys
import zipfile
from pathlib import Path

import pooch
import pyarrow as pa
import pyarrow.parquet as pq
import requests

from multirun_designs import UserError
from multirun_designs.app import replacing
from nmt_lab.data.cache import exclusively, refuse_change
from nmt_lab.data.inputs import DAMAGE
from nmt_lab.data.named import PINNED

TIMEOUT_SECONDS = 30
STATED_SHA256 = "X-Linked-Etag"  # Hugging Face's header, on the redirect to a large file


def download(wanted: dict[Path, str]) -> None:
    """Fetch each missing path from its address."""
    for path, url in wanted.items():
        with exclusively(path):
            if path.is_file():
                continue
            for stale in path.parent.glob(f".{path.name}.*.partial"):  # of a killed process
                stale.unlink()
            if problem := _fetch(url, path):
                missing = "".join(
                    f"\n  {address}\n    as {place}"
                    for place, address in wanted.items()
                    if not place.is_file()
                )
                raise UserError(
                    f"Could not download {url}: {problem}. Try again, set data.url to a mirror, "
                    f"or fetch these on another machine and put them here:{missing}"
                )


def _fetch(url: str, path: Path) -> str | None:
    """What went wrong, if anything."""
    print(f"Downloading {url}", file=sys.stderr, flush=True)
    published = {PINNED[url]} if url in PINNED else set()

    def note_checksum(response: requests.Response, **_: object) -> None:
        published.update(re.findall(r"\b[0-9a-f]{64}\b", response.headers.get(STATED_SHA256, "")))

    downloader = pooch.HTTPDownloader(
        progressbar=True,
        chunk_size=1 << 18,
        timeout=TIMEOUT_SECONDS,
        hooks={"response": note_checksum},
    )
    try:
        with replacing(path) as scratch:
            downloader(url, str(scratch), None)
            _verify(scratch, path.suffix)
            digest = pooch.file_hash(str(scratch))
            if other := published - {digest}:
                raise ValueError(f"its SHA-256 is {digest}, and the publisher's is {min(other)}")
            refuse_change(path, digest, url)
    except requests.HTTPError as error:
        status = error.response.status_code if error.response is not None else None
        hint = " (check the corpus, its version and the pair)" if status == 404 else ""
        return f"the server answered {status}{hint}"
    except (requests.ConnectionError, requests.Timeout):
        return "no connection to the server"
    except requests.exceptions.ChunkedEncodingError:
        return "the transfer broke off"
    except (requests.RequestException, ValueError) as error:
        return str(error)
    return None


def _verify(file: Path, suffix: str) -> None:
    """A login page or a cut-off transfer must not pass for the corpus."""
    try:
        if suffix == ".parquet":
            pq.read_metadata(file)
        elif suffix == ".zip":
            with zipfile.ZipFile(file) as archive:
                if archive.testzip():
                    raise zipfile.BadZipFile
        else:
            with gzip.open(file) as stream:
                if not sum(len(chunk) for chunk in iter(lambda: stream.read(1 << 20), b"")):
                    raise EOFError
    except (*DAMAGE, pa.ArrowException):
        raise ValueError(f"what arrived is not a whole {suffix} file") from None
