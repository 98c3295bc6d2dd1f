import re
from base64 import b64decode
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import pytest

import nextbatch as nb
from nextbatch.campaign.pictures import result_pictures
from nextbatch.cli import main
from nextbatch.report.document import report_html

EXAMPLE = Path(__file__).parents[2] / "examples/alloy"
LINE = {"strategy": "random", "settings": {"x": {"range": [0, 10], "step": 1}}}


def texts_of_pictures(html):
    drawn = re.findall(r'src="data:image/svg\+xml;base64,([^"]*)"', html)
    return [" ".join(ElementTree.fromstring(b64decode(svg)).itertext()) for svg in drawn]


def campaign_of(rows, **targets):
    campaign = nb.Campaign.create({**LINE, "seed": 1, "targets": targets})
    campaign.tell(rows)
    return campaign


def line(picture, label):
    (found,) = (each for each in picture.figure().axes[0].lines if each.get_label() == label)
    return found.get_xydata().tolist()


def test_a_report_has_every_part_and_needs_no_other_file():
    campaign = nb.Campaign.create(EXAMPLE / "spec.toml")
    campaign.tell(EXAMPLE / "simulated_results.csv")
    batch, html = campaign.ask(2), report_html(campaign)
    status = campaign.status()
    sentences = [sentence for section in status["review"]["sections"] for sentence in section["lines"]]
    wanted = ["Maximise YS", "When to stop", "How good the model is", status["best_measured"][0]["id"]]
    assert [text for text in [*wanted, *batch.id, *sentences] if text not in unescape(html)] == []
    assert not re.search(r'href=|<script|url\(|@import|src="(?!data:)', html)
    pictures = " ".join(texts_of_pictures(html))
    for label in ("proposed", "best so far", "Predicted YS (MPa)", "Anneal_Temp (K)", "Share of these three"):
        assert label in pictures


@pytest.mark.parametrize(
    "results", [["failed"], [">50"], [5] * 9, [1e-19 * x for x in range(9)], [1, 2, None]], ids=str
)
def test_odd_results_still_give_a_report(results):
    rows = [{"x": x, "y": y} for x, y in enumerate(results)]
    html = report_html(campaign_of(rows, y={"goal": "min"}))
    assert "Minimise y" in html and not re.search(r"\b(nan|inf|None)\b", re.sub(r'src="[^"]*"', "", html))


@pytest.mark.parametrize(("goal", "records"), [("max", [5, 7]), ("min", [5, 3, 1]), (3.5, [5, 3])])
def test_the_best_so_far_follows_the_goal_and_the_limits(goal, records):
    rows = [{"x": x, "y": y, "z": y} for x, y in enumerate([5, 3, 9, 7, 1, None])]
    (picture,) = result_pictures(campaign_of(rows, y={"goal": goal}, z={"at_most": 8}).state())
    corners = line(picture, "best so far")
    assert list(dict.fromkeys(y for _, y in corners)) == records and corners[-1][0] == 5


def test_with_only_a_ceiling_lower_is_better_and_a_recorded_target_may_be_missing():
    rows = [{"x": 0, "y": 9, "z": 1}, {"x": 1, "y": 5}, {"x": 2, "y": 7}, {"x": 3, "y": 3}]
    campaign = campaign_of(rows, y={"at_most": 8}, z={})
    assert [row["y"] for row in campaign.status(refresh=False)["best_measured"]] == [5, 7, 3]
    (picture,) = result_pictures(campaign.state())
    assert list(dict.fromkeys(y for _, y in line(picture, "best so far"))) == [5, 3]


def test_the_front_shows_what_nothing_beats_and_the_proposals():
    rows = [{"x": x, "y": y, "z": z} for x, (y, z) in enumerate([(1, 1), (3, 2), (2, 5), (4, 6)])]
    campaign = campaign_of(rows, y={"goal": "max"}, z={"goal": "min"})
    batch, picture = campaign.ask(2), result_pictures(campaign.state())[0]
    assert line(picture, "front") == [[1, 1], [3, 2], [4, 6]]
    assert line(picture, "proposed") == batch[["y_pred", "z_pred"]].to_numpy().tolist()


def test_the_command_overwrites_only_its_own_reports(tmp_path, capsys):
    def report(*arguments):
        with pytest.raises(SystemExit) as exit:
            main(["report", str(tmp_path / "lab.nb"), *map(str, arguments)])
        return exit.value.code

    nb.Campaign.create({**LINE, "targets": {"y": {"goal": "max"}}}, tmp_path / "lab.nb").close()
    assert [report(), report()] == [0, 0] and "Maximise y" in (tmp_path / "lab-report.html").read_text()
    (mine := tmp_path / "mine.html").write_text("my talk")
    assert [report("-o", name) for name in (mine, tmp_path / "a.pdf", tmp_path / "no/a.html")] == [2, 2, 2]
    assert mine.read_text() == "my talk" and "--force" in capsys.readouterr().err
    assert report("-o", mine, "--force") == 0 and "Maximise y" in mine.read_text()
