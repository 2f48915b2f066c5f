"""What seats get of a repository when the whole of a thing does not fit."""

import pytest

from councilkit.briefing.around_diff import PatchedFile, around_diff
from councilkit.briefing.explored import Explored
from councilkit.briefing.exploring import cost, serve
from councilkit.model.brief import Brief
from councilkit.model.exploring import Exploring, Wanted
from councilkit.model.tokens import tokens
from councilkit.repository.map import by_likelihood, draw
from councilkit.repository.offered import OfferedFiles
from councilkit.secrets.guard import Guard


@pytest.fixture
def explored(tmp_path):
    (tmp_path / "job.py").write_text("def run():\n" + "".join(f"    step({at})\n" for at in range(2, 401)))
    return Explored(OfferedFiles(tmp_path, tmp_path, ""), Guard())


def served(explored, room, **asked):
    brief = Brief(goal="", topic="", exploring=Exploring(1, room, "shop"))
    return serve(explored, brief, {role: [Wanted(*words.split())] for role, words in asked.items()})


def test_a_big_map_names_the_likeliest_files_and_sums_up_the_folders(tmp_path):
    names = [f"{folder}/part{at}.py" for folder in ("src/api", "src/jobs", "tests/jobs") for at in range(100)]
    drawn = draw(by_likelihood([*names, "src/jobs/queue.py"], "Which queue?"), tmp_path, 300)
    assert drawn.startswith("301 files. Those that look likeliest:\nsrc/jobs/queue.py 0B\n") and tokens(drawn) <= 300
    assert drawn.endswith("Folders, with their files:\nsrc/ 201\nsrc/api/ 100\nsrc/jobs/ 101\ntests/ 100")


def test_a_long_function_comes_as_the_lines_near_its_changes(explored):
    around = around_diff(explored, {"job.py": PatchedFile(added={100, 110, 300})}, (), 2000)
    assert [found.file.lines for found in around] == [(80, 130), (280, 320)]
    assert around[0].note == "a part of run, which has lines 1-400"


def test_a_file_with_no_outline_is_cut_to_its_room_or_refused(explored):
    [start] = served(explored, 500, skeptic="read job.py")
    assert start.file.lines[0] == 1 and 450 < cost(start) <= 500 and "goes on to line 400" in start.note
    [nothing] = served(explored, 100, skeptic="read job.py")
    assert nothing.refused and "no room" in nothing.note


def test_lines_that_two_seats_ask_for_in_other_words_are_shown_once(explored):
    [found] = served(explored, 5000, skeptic="read job.py:1-50", builder="read job.py:10-20")
    assert (found.file.lines, found.asked_by) == ((1, 50), ("skeptic", "builder"))


def test_close_hits_come_as_one_excerpt_and_the_rest_are_counted(explored):
    [found] = served(explored, 5000, skeptic="grep step")
    assert [excerpt.lines for excerpt in found.excerpts] == [(1, 5)] and "(396 more in job.py)" in found.listing
