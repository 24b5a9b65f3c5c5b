"""Working the explorer as a person would."""

from playwright.sync_api import expect


class Explorer:
    def __init__(self, page, within=None):
        self.page = page
        self.box = (within or page).locator(".explorer")
        self.slider = self.box.get_by_label("λ, the price of a pick")

    def ready(self):
        expect(self.slider).to_be_enabled()
        expect(self.box).to_have_attribute("data-state", "confirmed")
        return self

    @property
    def picks(self):
        """The segments of the diamonds on the timeline."""
        read = "(picks) => picks.map((pick) => Number(pick.dataset.segment))"
        return self.box.locator("#timeline .pick").evaluate_all(read)

    def count_dots(self, drawing, kind):
        """How many dots are "inside" their margin, or "outside" it."""
        count = "(paths) => paths.map((path) => path.getAttribute('d')).join('').split('M').length"
        return self.box.locator(f"{drawing} .{kind}").evaluate_all(count) - 1

    @property
    def lam(self):
        return float(self.slider.get_attribute("data-lam"))

    def drag_to(self, share):
        self.slider.scroll_into_view_if_needed()
        box = self.slider.bounding_box()
        self.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        self.page.mouse.down()
        self.page.mouse.move(box["x"] + box["width"] * share, box["y"] + box["height"] / 2, steps=4)
        self.page.mouse.up()
        return self.ready()

    def set_k(self, k):
        self.page.get_by_label("Number of picks").fill(str(k))
        self.page.keyboard.press("Enter")

    def click_timeline(self, share, **options):
        """Click so far along the timeline, and return the share at the pixel that was hit."""
        timeline = self.box.locator("#timeline")
        timeline.scroll_into_view_if_needed()
        box = timeline.bounding_box()
        x = round(box["x"] + share * box["width"]) - box["x"]
        timeline.click(position={"x": x, "y": box["height"] - 30}, **options)
        return x / box["width"]

    def zoom(self, start, end):
        """Drag along the timeline, from one share of it to another."""
        box = self.box.locator("#timeline").bounding_box()
        self.page.mouse.move(box["x"] + box["width"] * start, box["y"] + 30)
        self.page.mouse.down()
        self.page.mouse.move(box["x"] + box["width"] * end, box["y"] + 30, steps=3)
        self.page.mouse.up()
