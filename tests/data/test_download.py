import hashlib
import io
import socket
import tarfile
import threading
import time
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from featscreen.data import download
from featscreen.data.download import Unavailable, fetch
from featscreen.data.sources import FALLBACK_URLS, SOURCES

CONTENT = bytes(range(256)) * 1000
RAW_DIRECTORY, MIRROR = Path("raw"), Path("mirror")
FILE = "uci/housing.data"
TARGET = RAW_DIRECTORY / FILE


class ScriptedHandler(BaseHTTPRequestHandler):
    """Sends `server.replies` in order, then repeats the last one.

    A reply is a body, a status code, a (status code, Retry-After) pair or the name of a failure.
    """

    def do_GET(self):
        server = self.server
        reply = server.replies[min(len(server.paths), len(server.replies) - 1)]
        server.paths.append(self.path)
        match reply:
            case int(status):
                self.send_headers(status, {"Content-Length": 0})
            case (status, retry_after):
                self.send_headers(status, {"Content-Length": 0, "Retry-After": retry_after})
            case bytes(body):
                self.send_headers(200, {"Content-Length": len(body)})
                self.wfile.write(body)
            case "truncate" | "body timeout":
                self.send_headers(200, {"Content-Length": len(CONTENT)})
                self.wfile.write(CONTENT[:1000])
        if reply in ("header timeout", "body timeout"):
            server.finished.wait()

    def send_headers(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def _working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(autouse=True)
def delays(monkeypatch):
    """The arguments of `time.sleep`, which is replaced by a recorder."""
    delays = []
    monkeypatch.setattr(time, "sleep", delays.append)
    return delays


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), ScriptedHandler) as server:
        server.replies, server.paths, server.finished = [CONTENT], [], threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.finished.set()
        server.shutdown()


@pytest.fixture
def source(server):
    url = f"http://127.0.0.1:{server.server_port}/file"
    return replace(SOURCES["boston"], url=url, checksum=hashlib.sha256(CONTENT).hexdigest())


def write_file(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def read_stored_files():
    return {path.name: path.read_bytes() for path in RAW_DIRECTORY.rglob("*") if path.is_file()}


def fetch_online(source):
    return fetch(source, RAW_DIRECTORY, mirror=MIRROR, offline=False)


def build_tar(member_name):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        member = tarfile.TarInfo(member_name)
        member.size = len(CONTENT)
        archive.addfile(member, io.BytesIO(CONTENT))
    return buffer.getvalue()


def build_zip(member_name):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(member_name, CONTENT)
    return buffer.getvalue()


def test_a_file_is_downloaded_once_with_progress_on_stderr(source, server, capsys):
    assert fetch_online(source) == fetch_online(source) == TARGET
    assert read_stored_files() == {"housing.data": CONTENT}
    assert len(server.paths) == 1
    out, err = capsys.readouterr()
    assert not out
    assert "Boston Housing: 100%" in err


@pytest.mark.parametrize("directory", [RAW_DIRECTORY, MIRROR])
def test_a_local_copy_needs_no_request(directory, source, server):
    write_file(directory / FILE, CONTENT)
    assert fetch_online(source).read_bytes() == CONTENT
    assert len(server.paths) == 0


def test_an_invalid_mirror_file_is_skipped(source):
    write_file(MIRROR / FILE, b"wrong")
    assert fetch_online(source).read_bytes() == CONTENT
    assert (MIRROR / FILE).read_bytes() == b"wrong"


def test_invalid_local_files_are_renamed(source):
    for invalid_content in (b"first", b"second"):
        write_file(TARGET, invalid_content)
        fetch_online(source)
    assert read_stored_files() == {
        "housing.data": CONTENT,
        "housing.data.rejected-1": b"first",
        "housing.data.rejected-2": b"second",
    }


def test_offline_names_every_cause_and_modifies_no_file(source, server, tmp_path):
    write_file(TARGET, b"mine")
    with pytest.raises(Unavailable, match=r"has checksum.*is missing.*downloads are off") as error:
        fetch(source, RAW_DIRECTORY, mirror=tmp_path / MIRROR, offline=True)
    assert str(error.value).endswith(f"Download {source.url} and save it as {TARGET}.")
    assert str(tmp_path) not in str(error.value)
    assert read_stored_files() == {"housing.data": b"mine"}
    assert len(server.paths) == 0


@pytest.mark.parametrize(
    ("reply", "cause", "request_count"),
    [
        (404, "answered 404 Not Found", 1),
        (403, "answered 403 Forbidden", 1),
        (503, "answered 503", 3),
        (202, "answered 202 Accepted", 3),
        (b"", "the download is empty", 1),
        ("truncate", "cut short", 3),
        ("disconnect", "cut short", 3),
        (b"<!DOCTYPE html>\n<HTML>Access denied</HTML>", "is a web page", 1),
        (CONTENT[:-1], "the download has checksum", 1),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_failed_download_is_explained_and_leaves_no_file(
    reply, cause, request_count, source, server
):
    server.replies = [reply]
    with pytest.raises(Unavailable, match=cause):
        fetch_online(source)
    assert len(server.paths) == request_count
    assert read_stored_files() == {}


@pytest.mark.parametrize("reply", ["body timeout", "header timeout"])
def test_a_stalled_download_times_out(reply, source, server, monkeypatch):
    monkeypatch.setattr(download, "READ_TIMEOUT_SECONDS", 0.1)
    server.replies = [reply]
    with pytest.raises(Unavailable, match="stalled"):
        fetch_online(source)
    assert read_stored_files() == {}


def test_transient_failures_are_retried(source, server):
    server.replies = [503, "truncate", CONTENT]
    assert fetch_online(source).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("reply", "expected_delay"),
    [((429, 7), 7), ((202, 3), 3), ((503, 86_400), download.MAX_RETRY_AFTER_SECONDS)],
)
def test_retry_after_sets_the_delay_up_to_a_limit(reply, expected_delay, source, server, delays):
    server.replies = [reply, reply, CONTENT]
    assert fetch_online(source).read_bytes() == CONTENT
    assert delays == [expected_delay] * 2


@pytest.mark.parametrize("first_reply", [403, b"wrong"])
@pytest.mark.parametrize("second_reply", [CONTENT, build_zip("housing.data")], ids=["plain", "zip"])
def test_the_fallback_url_is_tried_second(first_reply, second_reply, source, server, monkeypatch):
    monkeypatch.setitem(FALLBACK_URLS, source.url, f"{source.url}2")
    server.replies = [first_reply, second_reply]
    assert fetch_online(source).read_bytes() == CONTENT
    assert server.paths == ["/file", "/file2"]


def test_the_error_gives_the_cause_for_each_url(source, server, monkeypatch):
    monkeypatch.setitem(FALLBACK_URLS, source.url, f"{source.url}2")
    server.replies = [403, 404]
    with pytest.raises(Unavailable, match=f"403 Forbidden; at {source.url}2, .* 404 Not Found"):
        fetch_online(source)


def test_a_connection_error_is_not_retried(source, delays):
    with socket.socket() as unlistening_socket:
        unlistening_socket.bind(("127.0.0.1", 0))
        with pytest.raises(Unavailable, match="could not be reached"):
            fetch_online(
                replace(source, url=f"http://127.0.0.1:{unlistening_socket.getsockname()[1]}/file")
            )
    assert delays == []


def test_a_malformed_address_is_named(source):
    with pytest.raises(Unavailable, match="address is not usable"):
        fetch_online(replace(source, url="housing.data"))


@pytest.mark.parametrize(
    "reply",
    [build_tar("inner/table"), build_zip("inner/table"), CONTENT],
    ids=["tar", "zip", "plain"],
)
def test_a_member_is_extracted_from_its_archive(reply, source, server):
    server.replies = [reply]
    fetch_online(replace(source, member="inner/table"))
    assert read_stored_files() == {"housing.data": CONTENT}


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (build_tar("other"), "has no file inner/table"),
        (build_tar("inner/table")[:-300], "damaged"),
        (build_tar("inner/table")[:30], "damaged"),
        (build_zip("other"), "has no file inner/table"),
        (build_zip("inner/table")[:-300], "damaged"),
    ],
    ids=["tar member", "tar end", "tar header", "zip member", "zip end"],
)
def test_a_bad_archive_is_explained(reply, cause, source, server):
    server.replies = [reply]
    with pytest.raises(Unavailable, match=f"{cause}.*take inner/table out of the archive"):
        fetch_online(replace(source, member="inner/table"))
