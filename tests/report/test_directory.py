import json
from pathlib import Path

import pytest

from pipeline.report.directory import list_written_files, replace_report
from pipeline.schema.errors import InputError

FILES = ["index.html", "README.md", "verdicts.csv", "data/report.json", "tables/a.tex", "figures/a.png"]
FORMAT_1 = '{"format": 1}'


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)


def write_report(directory, text, names=FILES):
    with replace_report(directory) as staging_directory:
        write_files(staging_directory, dict.fromkeys(names, text))


def read_files(directory):
    return {path.relative_to(directory).as_posix(): path.read_text() for path in directory.rglob("*") if path.is_file()}


def read_backups(directory):
    return sorted(path.read_text() for path in directory.glob("kept-*/**/*") if path.is_file())


@pytest.fixture
def directory(tmp_path):
    write_report(tmp_path / "report", "old")
    return tmp_path / "report"


def test_a_new_report_removes_its_stale_files_and_keeps_the_users(directory):
    user_files = dict.fromkeys(["notes.txt", "figures/by_hand.png"], "mine")
    write_files(directory, user_files)
    write_report(directory, "new", FILES[:4])
    remaining = read_files(directory)
    del remaining["data/written_by_rlfa.json"]
    assert remaining == user_files | dict.fromkeys(FILES[:4], "new")


@pytest.mark.parametrize("manifest", [["notes.txt", "figures/by_hand.png"], [*FILES, "figures/by_hand.png"], {"a": 1}])
def test_a_users_manifest_is_ignored_and_preserved(directory, manifest):
    user_files = {"notes.txt": "mine", "figures/by_hand.png": "mine", "data/manifest.json": json.dumps(manifest)}
    write_files(directory, user_files)
    write_report(directory, "new")
    assert user_files.items() <= read_files(directory).items()
    assert read_backups(directory) == []


def test_only_unmodified_files_are_listed(directory, tmp_path):
    write_files(tmp_path, {"secret": "old", "report/notes.txt": "mine", "report/tables/a.tex": "edited"})
    (directory / "README.md").unlink()
    for name in ("README.md", "figures/link.png"):
        (directory / name).symlink_to(tmp_path / "secret")
    assert set(list_written_files(directory)) == {
        directory / name for name in FILES if name not in ("README.md", "tables/a.tex")
    }


@pytest.mark.parametrize("names", [FILES, FILES[:4]], ids=["written again", "stale"])
def test_every_edit_is_backed_up(directory, caplog, names):
    for edit in ("first", "second"):
        write_report(directory, "old")
        write_files(directory, {"tables/a.tex": edit})
        write_report(directory, "new", names)
    assert read_backups(directory) == ["first", "second"]
    assert "tables/a.tex of the old report may hold your edits" in caplog.text
    assert len(list_written_files(directory)) == len(names)


def test_a_users_file_is_never_overwritten(tmp_path):
    write_files(tmp_path, {"report/README.md": "mine"})
    with pytest.raises(InputError, match=r"README\.md was not written by rlfa"):
        write_report(tmp_path / "report", "new")
    assert read_files(tmp_path / "report") == {"README.md": "mine"}


@pytest.mark.parametrize("name", ["figures", "data", "tables/a.tex"])
@pytest.mark.parametrize("is_broken", [False, True])
def test_a_symlink_is_never_written_through(directory, tmp_path, name, is_broken):
    (directory / name).rename(tmp_path / "paper")
    (directory / name).symlink_to(tmp_path / ("gone" if is_broken else "paper"))
    before = read_files(tmp_path)
    with pytest.raises(InputError, match=f"{Path(name).name} is a link"):
        write_report(directory, "new")
    assert read_files(tmp_path) == before
    assert (directory / name).is_symlink()


def test_a_stale_file_behind_a_symlink_is_preserved(directory, tmp_path):
    (directory / "figures").rename(tmp_path / "paper")
    (directory / "figures").symlink_to(tmp_path / "paper")
    write_report(directory, "new", FILES[:4])
    assert read_files(tmp_path / "paper") == {"a.png": "old"}


def test_a_report_of_format_1_is_replaced_and_backed_up(tmp_path):
    """Its manifest has no digests, so any of its files may have been edited."""
    write_files(
        tmp_path / "r", dict.fromkeys(FILES, FORMAT_1) | {"data/manifest.json": json.dumps(FILES), "notes.txt": "mine"}
    )
    write_report(tmp_path / "r", "new", FILES[:5])
    write_report(tmp_path / "r", "newer", FILES[:5])
    assert [path.read_text() for path in list_written_files(tmp_path / "r")] == ["newer"] * 5
    assert read_backups(tmp_path / "r") == [FORMAT_1] * 6
    assert {"figures/a.png", "data/manifest.json", "notes.txt"} & read_files(tmp_path / "r").keys() == {"notes.txt"}


def test_a_failure_leaves_the_old_report(directory):
    before = read_files(directory.parent)
    with pytest.raises(OSError, match="no space"), replace_report(directory) as staging_directory:
        write_files(staging_directory, {"index.html": "half"})
        raise OSError("no space")
    assert read_files(directory.parent) == before


def test_files_that_need_the_authors_code_are_backed_up(directory):
    with replace_report(directory, back_up_removed=True) as staging_directory:
        write_files(staging_directory, dict.fromkeys(FILES[:-1], "new"))
    assert [path.relative_to(directory).parts[1:] for path in directory.glob("kept-*/*/*")] == [("figures", "a.png")]
    assert read_backups(directory) == ["old"]
