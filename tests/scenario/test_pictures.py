"""The HTML report and the SVG as files. tests/slow/test_html.py has the report in a browser."""
import base64
import collections
import gzip
import hashlib
import html.parser
import itertools
import json
from xml.etree import ElementTree

import pytest

import awkward
import harness
from harness import profctl

SVG = "{http://www.w3.org/2000/svg}"


class Page(html.parser.HTMLParser):
    """Fails unless every element is closed in order."""

    def __init__(self, text):
        super().__init__()
        self.open, self.elements, self.texts = [], [], collections.defaultdict(list)
        self.feed(text)
        assert self.open == []
        self.data = json.loads(gzip.decompress(base64.b64decode(self.texts["script"][0])))

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))
        if tag not in ("meta", "input"):
            self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, text):
        self.texts[self.open[-1] if self.open else None].append(text)

    def stacks(self):
        """Each stack's weight, by the numbers of its functions from the outermost."""
        columns, path = self.data["stacks"], []
        weights = iter(columns["weight"])
        for site, rise, cells in zip(columns["site"], columns["rise"], columns["cells"]):
            del path[len(path) - rise:]
            path.append(columns["function"][site])
            if weight := sum(itertools.islice(weights, cells)):
                yield tuple(path[1:]), weight


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return awkward.record(tmp_path_factory.mktemp("awkward"))


def export(db, kind, *options):
    return profctl("export", "--db", db, "--format", kind, *options).stdout


def report(db):
    return json.loads(profctl("report", "--db", db, "--json").stdout)


def boxes(db, *options):
    """Of (tooltip lines, x, y, width)."""
    image = ElementTree.fromstring(export(db, "svg", *options))
    assert {element.tag.removeprefix(SVG) for element in image.iter()} == {
        "svg", "title", "rect", "text", "g"}
    return [(group[0].text.split("\n"), *(float(group[1].get(key)) for key in ("x", "y", "width")))
            for group in image.iter(SVG + "g") if group[0].tag == SVG + "title"]


def test_the_page_can_load_nothing_and_run_only_its_own_script(store):
    page = Page(export(store, "html"))
    assert not [each for each in page.elements if {"src", "href", "onerror"} & set(each[1])]
    (policy,) = (attributes["content"] for _, attributes in page.elements
                 if attributes.get("http-equiv") == "Content-Security-Policy")
    (_, script), (style,) = page.texts["script"], page.texts["style"]
    digests = [base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
               for text in (script, style)]
    assert policy == ("default-src 'none'; base-uri 'none'; form-action 'none'; "
                      "script-src 'sha256-{}'; style-src 'sha256-{}'".format(*digests))
    assert "<!--" not in script
    assert page.texts["h1"][0].endswith("awkward '</title><i>'")
    assert "Lea Verou" in "".join(page.texts["pre"])


def test_the_pages_table_and_stacks_have_the_reports_figures(store):
    page, expected = Page(export(store, "html")), report(store)
    functions = page.data["profile"]["functions"]
    assert sorted((each["total"], each["own"], each["self"]) for each in functions if each) == (
        sorted((row["total_ns"], row["own_ns"], row["self_ns"]) for row in expected["rows"]))
    totals = collections.Counter()
    for stack, weight in page.stacks():
        totals.update(dict.fromkeys(stack, weight))
    assert totals == {number: each["total"] for number, each in enumerate(functions) if each}
    assert sum(weight for _, weight in page.stacks()) == expected["weight_ns"]


def test_the_page_has_the_sampled_source_under_its_line_numbers_and_no_more(store):
    profile = Page(export(store, "html")).data["profile"]
    (file,) = (each for each in profile["files"] if each["name"] == "<b>&.c")
    text = {first + i: line for first, lines in file["excerpts"]
            for i, line in enumerate(lines.split("\n"))}
    assert text[awkward.HOT_LINE] == awkward.HOT_TEXT.replace("\t", "    ")
    assert "secret" not in json.dumps(profile)
    annotated = json.loads(profctl("annotate", "--db", store, "--json", "<b>&.c").stdout)
    assert sorted(line[:4] for line in file["lines"]) == [
        [line["line"] or 0, line["total_ns"], line["own_ns"], line["self_ns"]]
        for line in annotated["lines"]]


def test_a_huge_tree_is_pruned_and_keeps_its_totals(db):
    harness.record(db, harness.build("random_stacks.c"), 0.8, freq=3000)
    text = export(db, "html")
    page, expected = Page(text), report(db)
    assert page.data["stacks"]["least"] > 0 and len(text) < 5e6
    assert sum(weight for _, weight in page.stacks()) == expected["weight_ns"]
    functions = page.data["profile"]["functions"]
    (main,) = (number for number, each in enumerate(functions) if each and each["name"] == "main")
    under_main = sum(weight for stack, weight in page.stacks() if main in stack)
    assert under_main == functions[main]["total"]


def test_an_images_boxes_are_as_wide_as_their_share_and_lie_under_their_callers(store):
    drawn, expected = boxes(store), report(store)
    whole = drawn[0][3] + 1
    for name in "hot", "cool":
        (row,) = (row for row in expected["rows"] if row["name"] == name)
        (tooltip, *_, width), = (box for box in drawn if box[0][0] == name)
        share = row["total_ns"] / expected["weight_ns"]
        assert width + 1 == pytest.approx(whole * share, abs=0.02)
        assert tooltip[1].startswith(f"{100 * row['total_ns'] / expected['weight_ns']:.1f}%, ")
    for _, x, y, width in drawn[1:]:
        assert any(y - 18 == above and left - 0.02 <= x and x + width <= left + room + 1.02
                   for _, left, above, room in drawn)


def test_any_name_stays_text_in_an_image(store):
    assert {"</script><img src=x onerror=alert(1)>", "<!--a;b&amp;]]>",
            "new\ufffdline\u2028\ufffd[2J", "caf\ufffd\ufffd\ufffd"} <= {
                tooltip[0] for tooltip, *_ in boxes(store)}


def test_a_picture_says_which_filter_made_it(store):
    assert export(store, "svg", "--comm", "awkward").count("--comm awkward") == 1


def test_an_image_of_deep_stacks_is_cut_and_says_so(db):
    harness.run("gcc", "-o", "deep", "-x", "c", "-", input="""
        void down(int n) { if (n) down(n - 1); else for (volatile int i = 0; i < 3e7; i++); }
        int main() { down(400); }""")
    harness.record(db, "./deep", freq=1000)
    assert max(y for _, _, y, _ in boxes(db)) == 255 * 18
    assert "deeper than 256 rows" in export(db, "svg")
