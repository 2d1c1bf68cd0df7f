"""Fetch the file of a `Source` from a local directory, a mirror or its publisher."""

import io
import tarfile
import zipfile
import zlib
from contextlib import suppress
from itertools import count
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter
from tqdm import tqdm
from urllib3 import Retry
from urllib3.exceptions import MaxRetryError

from featscreen._utils.files import write_atomically
from featscreen.data.sources import Source

CONNECT_TIMEOUT_SECONDS = 3.1
READ_TIMEOUT_SECONDS = 15.0
MAX_RETRY_AFTER_SECONDS = 60.0
MAX_RETRIES = 2
CHUNK_BYTES = 2**16


class Unavailable(Exception):
    """No copy has the pinned checksum. The message gives each cause and the manual remedy."""


class _DownloadError(Exception):
    """A failed download. The message becomes a clause of the `Unavailable` message."""


class _TransferError(_DownloadError):
    """A read timeout or a dropped connection, which a repeated request may avoid."""


class _CappedRetry(Retry):
    # urllib3 2.8 does not copy `retry_after_max` in `Retry.new`, so that option has no effect.
    def parse_retry_after(self, retry_after: str) -> float:
        return min(super().parse_retry_after(retry_after), MAX_RETRY_AFTER_SECONDS)


# Connection errors are not retried, so that a run without a network continues at once.
RETRY_POLICY = _CappedRetry(
    total=MAX_RETRIES,
    connect=0,
    read=False,
    other=0,
    status_forcelist={202, 408, 429, 500, 502, 503, 504},
    backoff_factor=1.0,
    raise_on_status=False,
)


def fetch(source: Source, folder: Path, *, mirror: Path | None, offline: bool) -> Path:
    """Return `folder / source.file`, after making sure that it has the pinned checksum.

    Tries the existing file, then `mirror / source.file`, then each of `source.urls` unless
    `offline`. Raises `Unavailable` if all fail. An existing file with another checksum is renamed
    to `NAME.rejected-N` once a valid copy is available.
    """
    path = folder / source.file
    if source.verify_file(path):
        return path
    causes = [f"the file at {path} {_describe_invalid_file(source, path)}"] if path.exists() else []
    if mirror is not None:
        mirror_path = mirror / source.file
        if source.verify_file(mirror_path):
            return _store_file(mirror_path.read_bytes(), path)
        causes.append(f"the mirror's {source.file} {_describe_invalid_file(source, mirror_path)}")
    if offline:
        causes.append("downloads are off")
    for url in () if offline else source.urls:
        try:
            return _store_file(_download_verified_file(source, url), path)
        except _DownloadError as error:
            causes.append(str(error) if url == source.url else f"at {url}, {error}")
    extraction = f", take {source.member} out of the archive," if source.member else ""
    raise Unavailable(
        f"{source.title} is unavailable: {'; '.join(causes)}. "
        f"Download {source.url}{extraction} and save it as {path}."
    )


def _describe_invalid_file(source: Source, path: Path) -> str:
    try:
        return _describe_mismatch(source, path.read_bytes())
    except FileNotFoundError:
        return "is missing"
    except OSError as error:
        return f"cannot be read ({error.strerror})"


def _describe_mismatch(source: Source, content: bytes) -> str:
    if not content:
        return "is empty"
    if b"<html" in content[:2048].lower():
        return "is a web page, not the data"
    return f"has checksum {source.compute_checksum(content)}, not {source.checksum}"


def _store_file(content: bytes, path: Path) -> Path:
    """Write `content` to `path` atomically, keeping any existing file as `NAME.rejected-N`."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(content)
        if path.exists():
            backups = (path.with_name(f"{path.name}.rejected-{index}") for index in count(1))
            path.rename(next(backup for backup in backups if not backup.exists()))
    return path


def _download_verified_file(source: Source, url: str) -> bytes:
    content = _download_with_retries(url, source.title)
    if not source.verify_content(content):
        content = _extract_member(content, source.member or Path(source.file).name)
    if not source.verify_content(content):
        raise _DownloadError(f"the download {_describe_mismatch(source, content)}")
    return content


def _extract_member(content: bytes, member: str) -> bytes:
    """Return `member` of a zip or tar archive, or `content` itself if it is neither."""
    buffer = io.BytesIO(content)
    try:
        if content.startswith(b"PK\x03\x04"):
            return zipfile.ZipFile(buffer).read(member)
        if not tarfile.is_tarfile(buffer):
            return content
        with tarfile.open(fileobj=buffer) as archive:
            return (archive.extractfile(member) or io.BytesIO()).read()
    except KeyError:
        raise _DownloadError(f"the downloaded archive has no file {member}") from None
    except tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, OSError:
        raise _DownloadError("the downloaded archive is damaged") from None


def _download_with_retries(url: str, title: str) -> bytes:
    # `Retry` ends with the response headers, so it cannot repeat a transfer that fails later.
    for _ in range(MAX_RETRIES):
        with suppress(_TransferError):
            return _download_body(url, title)
    return _download_body(url, title)


def _download_body(url: str, title: str) -> bytes:
    """Return the body of a GET request, with a progress bar named `title` on standard error."""
    timeout = (CONNECT_TIMEOUT_SECONDS, READ_TIMEOUT_SECONDS)
    try:
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=RETRY_POLICY))
            with session.get(url, stream=True, timeout=timeout) as response:
                return _read_body(response, title)
    except requests.RequestException as error:
        raise _translate_error(error) from error


def _read_body(response: requests.Response, title: str) -> bytes:
    if not response.ok or response.status_code == requests.codes.accepted:
        raise _DownloadError(f"the server answered {response.status_code} {response.reason}")
    length = response.headers.get("Content-Length", "")
    total_bytes = int(length) if length.isdigit() else None
    body = io.BytesIO()
    with tqdm(desc=title, total=total_bytes, unit="B", unit_scale=True) as progress:
        for chunk in response.iter_content(CHUNK_BYTES):
            progress.update(body.write(chunk))
    return body.getvalue()


def _translate_error(error: requests.RequestException) -> _DownloadError:
    if isinstance(error, ValueError | requests.TooManyRedirects):
        return _DownloadError(f"the address is not usable ({error})")
    if isinstance(error, requests.exceptions.SSLError):
        return _DownloadError("no secure connection to the server could be made")
    # With `read=False`, urllib3 raises MaxRetryError only if it could not connect.
    if error.args and isinstance(error.args[0], MaxRetryError):
        return _DownloadError("the server could not be reached")
    return _TransferError("the download stalled or was cut short")
