from urllib.parse import unquote

import pytest
from playwright.sync_api import expect

from supfl_core.teaching.plane import WIDTH
from tests.browser.driver import settle


class Playground:
    def __init__(self, page):
        self.page = page
        self.outcome = page.locator(".playground .outcome > b")
        self.slider = page.locator(".playground").get_by_label("λ")

    def point(self, name):
        return self.page.locator(f'.point[data-name="{name}"] .grip')

    def card(self, condition):
        return self.page.locator(f'[data-condition="{condition}"]')

    def press(self, label):
        self.page.get_by_role("button", name=label, exact=True).click()

    def expect_broken(self, *conditions):
        expect(self.page.locator(".playground")).to_have_attribute("aria-busy", "false")
        for name in ("medoid", "inter", "intra"):
            state = "broken" if name in conditions else "holds"
            expect(self.card(name).locator(".state")).to_contain_text(state)

    def centre(self, name):
        box = self.point(name).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    @property
    def unit(self):
        """Pixels per unit of the plane."""
        return self.page.locator(".plane .grid").evaluate(
            "(grid, width) => (grid.getBBox().width * grid.getScreenCTM().a) / width", WIDTH
        )


@pytest.fixture
def playground(app, page):
    page.goto(f"{app}/theory")
    playground = Playground(page)
    playground.expect_broken()
    return playground


def test_dragging_a_point_breaks_a_condition_before_it_is_let_go(playground, page):
    page.set_viewport_size({"width": 1024, "height": 768})
    expect(playground.outcome).to_have_text("ADMM picks your stars")
    margin = page.locator('[data-star="A"] .margin').bounding_box()
    assert margin["width"] / 2 / playground.unit == pytest.approx(12 / 6, abs=0.06)

    x, y = playground.centre("B")
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x - 1.0 * playground.unit, y, steps=8)
    playground.expect_broken("intra")
    expect(playground.card("intra")).to_contain_text("B lies outside the margin of A.")
    # B is now at (2.0, 4.0), and A at (4.2, 4.6).
    length, limit = page.locator(".witness.broken .inequality").text_content().split(" > ")
    assert (float(length), limit) == (pytest.approx(2.28, abs=0.04), "2.00")
    expect(playground.outcome).to_have_text("ADMM picks your stars anyway")
    for card in page.locator(".playground .card").all():
        expect(card).to_be_in_viewport(ratio=0.99)
    page.mouse.up()

    playground.press("Reset")
    playground.expect_broken()
    expect(page.locator(".band.window")).to_have_text("8.5 to 19.6")
    playground.slider.fill("19.7")
    playground.expect_broken("inter")
    playground.slider.fill("19.6")
    playground.expect_broken()


def test_points_and_stars_can_be_changed_and_outlive_a_change_of_section(playground, page):
    playground.point("B").click()
    playground.press("Move the star here")
    expect(playground.outcome).to_have_text("ADMM picks A and H instead")
    expect(page.locator(".band.recovery")).to_have_text("at no λ")
    playground.point("A").click()
    playground.press("Remove")
    page.mouse.dblclick(playground.centre("H")[0], playground.centre("H")[1] + 3 * playground.unit)
    page.locator('.point[data-name="H"]').press("Delete")
    page.locator('.point[data-name="B"]').press("Enter")  # The last star must stay.
    expect(playground.card("inter")).to_contain_text("only one cluster")
    expect(page.locator(".playground")).to_have_attribute("aria-busy", "false")

    page.wait_for_url(lambda url: "drawn=" in url and "_H" not in url and "_B*" in unquote(url))
    page.reload()
    expect(page.locator(".point")).to_have_count(10)
    expect(page.get_by_label("Representative B")).to_be_visible()

    page.get_by_role("tab", name="Inside ADMM").click()
    matrices = page.locator(".js-plotly-plot", has_text="p = 2")
    expect(matrices).to_contain_text("10 rows alive")
    counter = matrices.locator(".slider-group > .slider-label")
    for label, iteration in (("Next", 2), ("Next", 3), ("Previous", 2)):
        matrices.locator(".updatemenu-button", has_text=label).click()
        expect(counter).to_have_text(f"Iteration {iteration}")
    matrices.locator(".updatemenu-button", has_text="Play").click()
    expect(counter).not_to_have_text("Iteration 2")
    matrices.locator(".updatemenu-button", has_text="Pause").click()
    page.wait_for_timeout(500)  # The frame that was being drawn may still come.
    paused = int(counter.text_content().split()[-1])
    page.wait_for_timeout(700)
    matrices.locator(".updatemenu-button", has_text="Previous").click()
    expect(counter).to_have_text(f"Iteration {paused - 1}")
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function("plot => plot._fullLayout.width < 390", arg=matrices.element_handle())
    buttons, slider = (
        matrices.locator(x).bounding_box() for x in (".updatemenu-container", ".slider-container")
    )
    assert buttons["y"] + buttons["height"] <= slider["y"] and buttons["x"] + buttons["width"] < 390
    page.set_viewport_size({"width": 1400, "height": 1000})
    settle(page)
    page.get_by_role("tab", name="Playground").click()
    expect(page.locator(".point")).to_have_count(10)
    expect(page.get_by_label("Representative B")).to_be_visible()

    playground.press("Next scene")
    playground.expect_broken()
    expect(page.locator(".plane .budget")).to_have_count(1)


def test_the_worst_segment_is_one_click_from_explore(app, page):
    page.goto(f"{app}/theory?section=On+your+video")
    expect(page.get_by_text("Clusters", exact=True)).to_be_visible()
    settle(page)
    link = page.get_by_role("link").filter(has_text="· by").last
    segment = link.get_attribute("href").split("segment=")[1].split("&")[0]
    link.click()
    expect(page.locator(".explorer .ring").first).to_have_attribute("data-segment", segment)
