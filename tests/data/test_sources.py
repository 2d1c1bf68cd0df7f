import subprocess
import sys
from dataclasses import replace

import pytest

from featscreen.data.sources import SOURCES

# Checksums of b"hello\n", as sha256sum and git hash-object print them.
SHA256 = "5891b5b522d5df086d0ff0b110fbd9d21bb4fc7163af34d08286a2e846f6be03"
GIT_BLOB = "ce013625030ba8dba906f756967f9e9ca394464a"


@pytest.mark.parametrize("checksum", [SHA256, SHA256.upper(), GIT_BLOB])
def test_only_the_pinned_content_matches(checksum, tmp_path):
    source, path = replace(SOURCES["boston"], checksum=checksum), tmp_path / "file"
    assert not source.verify_file(path)
    assert not source.verify_file(tmp_path)
    path.write_bytes(b"hello\r\n")
    assert not source.verify_file(path)
    path.write_bytes(b"hello\n")
    assert source.verify_file(path)


def test_fred_files_match_with_either_line_ending():
    source = replace(SOURCES["fred_md"], checksum=SHA256)
    assert source.verify_content(b"hello\r\n")
    assert source.verify_content(b"hello\n")
    assert not source.verify_content(b"hello")


@pytest.mark.parametrize("checksum", ["", SHA256[:32], "g" * 64])
def test_a_malformed_checksum_is_rejected(checksum):
    with pytest.raises(ValueError, match="64 hexadecimal digits"):
        replace(SOURCES["boston"], checksum=checksum)


def test_importing_the_sources_loads_no_numerical_library():
    code = "import sys, featscreen.data.sources; print({'numpy', 'requests'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_configured_url_replaces_the_fallback_too():
    assert len(SOURCES["california"].urls) == 2
    assert replace(SOURCES["california"], url="configured").urls == ["configured"]
