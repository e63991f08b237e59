"""The HTML report in headless Chromium, by pointer and by keyboard."""
import json
import re

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

import awkward
import browser
import harness
from harness import profctl

ROW_HEIGHT = 20


class Report:
    def __init__(self, driver, db, folder, *options):
        self.driver = driver
        self.expected = json.loads(profctl("report", "--db", db, "--json", *options).stdout)
        profctl("export", "--db", db, "--format", "html", "-o", folder / "report.html", *options)
        browser.open_report(driver, folder / "report.html")

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return self.find(selector).get_attribute("textContent")

    def cells(self, selector):
        return self.driver.execute_script("""return [...document.querySelectorAll(arguments[0])]
            .map(row => [...row.cells].map(cell => cell.textContent))""", selector)

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def point(self, share, row):
        """At that share of the graph's width. Offsets are from the middle of what is in sight."""
        canvas = self.find("canvas")
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'nearest'})", canvas)
        return ActionChains(self.driver, duration=0).move_to_element_with_offset(
            canvas, (share - 0.5) * canvas.size["width"],
            (row + 0.5) * ROW_HEIGHT - canvas.size["height"] / 2)

    def row_of(self, name):
        """On the graph's left edge."""
        for row in range(12):
            self.point(0.05, row).perform()
            if self.text("#tooltip b") == name:
                return row
        pytest.fail(f"no frame {name}")

    def share(self, name, kind="total_ns"):
        (row,) = (row for row in self.expected["rows"] if row["name"] == name)
        return 100 * row[kind] / self.expected["weight_ns"]

    def shown_share(self, selector):
        return pytest.approx(float(re.search(r"([\d.]+)%", self.text(selector))[1]), abs=0.0501)

    def drag(self, start, end):
        """Between these shares of the timeline's width."""
        chart = self.find(".chart")
        start_x, end_x = ((share - 0.5) * chart.size["width"] for share in (start, end))
        (ActionChains(self.driver, duration=0).move_to_element_with_offset(chart, start_x, 0)
         .click_and_hold().move_to_element_with_offset(chart, end_x, 0).release().perform())

    def range_seconds(self):
        return list(map(float, re.match(r"(\S+) s to (\S+) s", self.text("#range")).groups()))

    def totals(self):
        """The table's percentages, by function."""
        return {row[3]: float(row[0].strip("<%")) for row in self.cells("#functions tbody tr")}

    def switch_to(self, name):
        self.driver.find_element(By.XPATH, f"//*[@id='views']/button[text()='{name}']").click()

    def picture(self):
        return self.driver.execute_script("return document.querySelector('canvas').toDataURL()")


@pytest.fixture(scope="module")
def driver():
    with browser.chromium() as driver:
        yield driver


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return awkward.record(tmp_path_factory.mktemp("awkward"))


@pytest.fixture
def open_report(driver, tmp_path):
    """The page must raise no error, break no rule of its policy and fetch nothing."""
    yield lambda db, *options: Report(driver, db, tmp_path, *options)
    assert driver.get_log("browser") == []
    assert driver.execute_script("return performance.getEntriesByType('resource')") == []


@pytest.fixture
def report(open_report, store):
    return open_report(store)


def test_a_click_zooms_and_shows_the_source(report):
    report.point(0.05, report.row_of("main") + 1).click().perform()
    assert report.text("#source h2") == "hot"
    assert report.share("hot") == report.shown_share("#frame")
    ((_, _, number, code),) = report.cells("#source .target")
    assert number == str(awkward.HOT_LINE)
    assert code.startswith(awkward.HOT_TEXT.replace("\t", "    "))
    assert report.text("#source .target .comment").startswith("/* </script>")

    row = report.row_of("hot")
    report.point(0.95, row).perform()
    assert report.text("#tooltip b") == "hot"
    report.find("#reset").click()
    report.point(0.62, row).perform()
    assert report.text("#tooltip b") == "nest"


def test_the_keyboard_alone_moves_zooms_inverts_and_searches(report):
    depth = report.row_of("hot")
    report.press("f", *[Keys.DOWN] * depth, Keys.RIGHT, *[Keys.DOWN] * 61, Keys.ENTER)
    assert report.text("#source h2") == "cool"
    assert report.share("cool") == report.shown_share("#frame")
    assert report.find("#scroller").get_property("scrollTop") > 0

    report.press("i", Keys.DOWN)
    assert report.text("#frame").startswith("hot: ")
    assert report.share("hot", "self_ns") == report.shown_share("#frame")
    report.press(Keys.RIGHT, Keys.DOWN)
    assert report.text("#frame").startswith("nest: ")
    assert report.share("cool", "self_ns") == report.shown_share("#frame")
    report.press(Keys.ESCAPE)
    assert report.text("#frame").startswith("all: 100.0%")

    before = report.picture()
    report.press("/", "NEST")
    assert report.share("nest") == report.shown_share("#matches")
    assert report.picture() != before
    for _ in range(20):
        if report.driver.switch_to.active_element.text != "nest":
            report.press(Keys.TAB)
    report.press(Keys.ENTER)
    assert report.text("#source h2") == "nest"


def test_the_table_has_the_reports_rows_and_sorts(report):
    while report.find("#more").is_displayed():
        report.find("#more").click()
    rows = report.cells("#functions tbody tr")
    assert len(rows) == len(report.expected["rows"])
    for name in "hot", "cool", "main":
        (row,) = (row for row in rows if row[3] == name)
        assert [float(cell.strip("<%") or 0) for cell in row[:3]] == pytest.approx(
            [report.share(name, kind) for kind in ("total_ns", "own_ns", "self_ns")], abs=0.1)
    for descending in True, False:
        report.find("th[data-key=total] button").click()
        totals = [float(row[0].strip("<%")) for row in report.cells("#functions tbody tr")]
        assert totals == sorted(totals, reverse=descending)


def test_names_stay_text_and_code_without_source_shows_its_callers(report):
    report.find("#search").send_keys("<!--")
    report.find("#functions tbody button").click()
    assert report.text("#source h2") == "<!--a;b&amp;]]>"
    assert "nearest caller in your code: main" in report.text("#source .caution")
    report.find("#source .callers button").click()
    assert report.text("#source h2") == "main"
    assert report.driver.find_elements(By.CSS_SELECTOR, "img, h1 *") == []


def test_it_opens_on_the_users_line_and_not_in_a_librarys_header(open_report, db):
    harness.record(db, harness.build("slips.cpp"), "erase_first")
    report = open_report(db)
    report.find("#search").send_keys("memmove")
    report.find("#functions tbody button").click()
    ((_, _, _, code),) = report.cells("#source .target")
    assert "numbers.erase(" in code


def test_the_theme_changes_the_page_and_the_graph(report):
    def looks():
        return report.find("body").value_of_css_property("background-color"), report.picture()
    light = looks()
    report.find("#theme").click()
    assert all(before != after for before, after in zip(light, looks()))


def test_a_narrow_window_needs_no_sideways_scrolling(driver, report):
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                           {"width": 360, "height": 700, "deviceScaleFactor": 2, "mobile": True})
    try:
        browser.WebDriverWait(driver, 30).until(
            lambda _: report.find("html").get_property("scrollWidth") <= 360)
    finally:
        driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_a_finding_leads_to_its_line(open_report, db):
    harness.record(db, harness.build("hidden_copy.c"), freq=1000)
    report = open_report(db)
    first = json.loads(profctl("explain", "--db", db, "--json").stdout)["findings"][0]
    assert report.text(".finding h3") == first["title"]
    report.point(0.05, 1).click().perform()
    report.find(".finding .link").click()
    ((_, _, number, code),) = report.cells("#source .target")
    assert number == "15" and "the compiler inserted it" in code


def test_a_pruned_report_says_so_and_keeps_its_callers_totals(open_report, db):
    harness.record(db, harness.build("random_stacks.c"), 1.5, freq=3000)
    report = open_report(db)
    assert "[small calls]" in report.text("#warnings")
    report.point(0.05, report.row_of("main")).click().perform()
    assert report.share("main") == report.shown_share("#frame")


def test_events_are_counted_and_never_timed(open_report, db):
    profctl("record", "--db", db, "--event", "page-faults", "--", "/usr/bin/python3", "-c",
            "bytearray(200_000_000)")
    report = open_report(db)
    assert f"({report.expected['weight_events']:,} page faults)" in report.text("#frame")
    beside_the_axis = report.find("body").text.replace(report.find(".axis").text, "", 1)
    assert not re.search(r"\d (ms|s|CPU)\b", beside_the_axis)


@pytest.fixture(scope="module")
def phases(tmp_path_factory):
    db = tmp_path_factory.mktemp("phases") / "profd.db"
    profctl("record", "--db", db, "--off-cpu", "--freq", 2000, "--", "chrt", "--fifo", 1,
            harness.build("phases.c"))
    return db


def share_between(db, function, start_ns, end_ns):
    return harness.value(db, """
        WITH inside AS (SELECT stack_id FROM stack_frames WHERE function = ?)
        SELECT 100 * total(weight_ns * (stack_id IN inside)) / total(weight_ns) FROM samples
        WHERE state = 'cpu' AND time_ns >= ? AND time_ns < ?""", function, start_ns, end_ns)


def test_a_drag_leaves_the_samples_of_its_range_in_the_graph_and_the_table(open_report, phases):
    report = open_report(phases)
    whole = report.totals()
    report.drag(0.9, 0.2)
    timeline = json.loads(profctl("timeline", "--db", phases, "--json", "--bins", 512).stdout)
    start_ns, length_ns = timeline["start_ns"], timeline["end_ns"] - timeline["start_ns"]
    seconds = report.range_seconds()
    assert seconds == pytest.approx([0.2e-9 * length_ns, 0.9e-9 * length_ns], abs=0.02)
    expected = share_between(phases, "solve", *(start_ns + round(1e9 * each) for each in seconds))
    assert report.totals()["solve"] == pytest.approx(expected, abs=0.051)
    assert expected > whole["solve"] + 5
    report.find("#search").send_keys("solve")
    assert expected == report.shown_share("#matches")
    report.find("#search").send_keys(Keys.BACKSPACE * 5)

    report.drag(0.75, 0.95)
    report.point(0.05, report.row_of("main") + 1).perform()
    assert report.text("#tooltip b") == report.text("#source h2") == "solve"
    assert "assemble" not in report.totals()
    report.find("#all-time").click()
    assert report.totals() == whole


def test_the_keyboard_moves_and_resizes_a_range_through_an_empty_stretch(open_report, phases):
    report = open_report(phases)
    whole = report.totals()
    report.press("t", Keys.RIGHT)
    start, tenth = report.range_seconds()
    assert start == 0 and tenth == pytest.approx(0.3, abs=0.05)
    assert "solve" not in report.totals()
    report.press(*[Keys.RIGHT] * 4, Keys.UP)
    assert report.range_seconds() == pytest.approx([4 * tenth, 6 * tenth])
    assert report.totals() == {} and "no samples" in report.text("#source")
    report.press(Keys.DOWN, *[Keys.RIGHT] * 4)
    assert report.range_seconds() == pytest.approx([8 * tenth, 9 * tenth])
    assert "solve" in report.totals() and "assemble" not in report.totals()
    report.press(Keys.ESCAPE)
    assert report.totals() == whole


@pytest.mark.parametrize("button", ["CPU", "Blocked", "All"])
def test_each_button_gives_the_report_of_its_state(open_report, phases, button):
    report = open_report(phases)
    report.switch_to(button)
    report.expected = json.loads(
        profctl("report", "--db", phases, "--json", "--state", button.lower()).stdout)
    report.press("i", "f", Keys.DOWN)
    hottest = max(report.expected["rows"], key=lambda row: row["self_ns"])["name"]
    assert report.text("#frame").startswith(f"{hottest}: ")
    assert report.share(hottest, "self_ns") == report.shown_share("#frame")
    assert report.totals()[hottest] == pytest.approx(report.share(hottest), abs=0.051)


def test_a_range_cuts_a_wait_and_stays_through_a_switch(open_report, phases):
    report = open_report(phases, "--state", "all")
    assert report.text("#views [aria-pressed=true]").startswith("All")
    report.drag(0.45, 0.55)
    report.switch_to("Blocked")
    start, end = report.range_seconds()
    length = f"{1000 * (end - start):.0f} ms"
    assert report.text("#range").endswith(f"{length} blocked in {length}, 100%")
    ((_, _, _, code),) = report.cells("#source .target")
    assert report.text("#source h2") == "main" and "sleep(1)" in code


def test_a_recording_without_waits_has_no_switch(report):
    assert report.find(".chart").is_displayed() and report.text("#views") == ""


def test_a_click_on_a_phase_chooses_it_and_spans_and_marks_have_lanes(open_report, db):
    profctl("record", "--db", db, "--", harness.build("stages.c"))
    report = open_report(db)
    assert re.search(r"ready\s+1 time\s+<request>\s+40 times, max", report.find("#lanes").text)
    loading, serving = report.driver.find_elements(By.CSS_SELECTOR, ".phase")
    assert (loading.text, serving.text) == ("loading", "serving")
    whole = report.totals()
    loading.click()
    assert report.totals()["load"] > max(whole["load"], 90)
    serving.click()
    assert report.totals()["serve"] > 90


def test_the_always_on_profile_has_its_totals_and_an_axis_by_the_clock(open_report, host):
    host.start()
    burner = host.spawn(harness.build("burn.c"), 1)
    burner.wait()
    host.await_flush()
    host.signal("TERM")
    host.daemon.wait()
    report = open_report(host.db, "--since", "-10min", "--comm", "burn")
    assert report.share("main") == pytest.approx(report.totals()["main"], abs=0.051)
    assert re.match(r"\d\d:\d\d", report.text(".axis"))
