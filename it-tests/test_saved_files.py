"""Settings, PEM and plan files read alike however they were saved, or the cause is named."""

import json
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

from launcher import paths
from support.certificates import HOST, issue, tls_settings

SAVINGS: dict[str, Callable[[str], bytes]] = {
    "crlf and bom": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "blank lines": lambda text: f"\n \n{text}\n\n".encode(),
}
# Each ends with a number that must not be 0.
SETTINGS = {
    paths.HELPER: 'Scheme = "Rack-Chain"\nCOORDINATOR = "a:1,b:2"\nread-slots = ',
    paths.COORDINATOR: 'Probe-Interval = "1 MIN"\n[Path_Mbit]\n"*->edge-1" = ',
    paths.QFS_RELAY: 'METASERVER = "m:1"\nchunk-dirs = "/a,/b; /c"\nMetaserver_Client_Port = ',
}
PLAN = """{"code": "rs-2-2", "block_bytes": 67108864,
 "blocks": ["a", null, "b", "c"], "targets": ["x"],
 "host_mbit": {"a": 500, "x": 100}, "mbit": {"a": {"b": 57.2}, "c": {"b": 57.2}}}
"""


def _run(file: Path, content: bytes, *command: str | Path) -> subprocess.CompletedProcess[str]:
    file.write_bytes(content)
    return subprocess.run([*command, file], capture_output=True, text=True, timeout=30)


def _complaint(program: Path, folder: Path, content: bytes) -> str:
    """Empty if the daemon takes these settings."""
    done = _run(folder / "settings.toml", content, program, "--check", "--config")
    assert done.returncode == (1 if done.stderr else 0)
    return done.stderr


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("program", SETTINGS, ids=lambda program: program.name)
def test_settings_are_read_to_their_last_value(tmp_path: Path, program: Path, saving: str) -> None:
    save, start = SAVINGS[saving], SETTINGS[program]
    assert _complaint(program, tmp_path, save(start + "25\n")) == ""
    line = 5 if saving == "blank lines" else 3
    assert re.search(f"line {line}: .* not 0$", _complaint(program, tmp_path, save(start + "0\n")))


@pytest.mark.parametrize(
    ("folders", "words"),
    [("/a;b", "absolute paths"), ("/a,b", "absolute paths"), ("/a\u00a0/b", "non-breaking")],
)
def test_a_list_of_folders_is_never_taken_for_one(tmp_path: Path, folders: str, words: str) -> None:
    settings = f'metaserver = "m:1"\nchunk_dirs = "{folders}"\n'
    assert words in _complaint(paths.QFS_RELAY, tmp_path, settings.encode())


@pytest.mark.parametrize("key", ["tls_ca", "tls_certificate", "tls_key"])
def test_pem_files_still_fit_together(tmp_path: Path, key: str) -> None:
    files = tls_settings(issue(tmp_path / "certs"), HOST)
    settings = "".join(f'{name} = "{path}"\n' for name, path in files.items()).encode()
    file = Path(files[key])
    pem = file.read_text()
    for save in SAVINGS.values():
        file.write_bytes(save(pem))
        assert _complaint(paths.HELPER, tmp_path, settings) == ""
    file.write_bytes(b"")
    assert f"{file} is empty" in _complaint(paths.HELPER, tmp_path, settings)


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_plan_takes_the_time_of_its_slowest_link(tmp_path: Path, saving: str) -> None:
    content = SAVINGS[saving](PLAN.replace('"code": "rs', '"CODE": "RS'))
    done = _run(tmp_path / "plan.json", content, paths.CLI, "plan", "--json")
    assert json.loads(done.stdout)["seconds"] == pytest.approx(67108864 * 8 / 100e6, rel=0.01)


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ('"x": 100', '"a": 100', 'the key "a" is repeated'),
        ('"targets"', '"code": "rs-2-2", "targets"', 'the key "code" is repeated'),
        ('["x"]', '["x",]', "line 2, .* commas only between entries"),
        ('["x"],', '["x"];', "line 2, .* commas only between entries"),
        ("67108864", '"67108864"', 'a whole number .* not the text "67108864"'),
    ],
)
def test_a_slip_in_a_plan_is_named(tmp_path: Path, right: str, wrong: str, words: str) -> None:
    done = _run(tmp_path / "plan.json", PLAN.replace(right, wrong).encode(), paths.CLI, "plan")
    assert done.returncode == 1
    assert re.search(words, done.stderr)
