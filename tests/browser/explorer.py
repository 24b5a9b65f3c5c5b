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

    def trace(self, chart, meta):
        find = "(plot, meta) => plot.data.find((trace) => trace.meta === meta)"
        return self.box.locator(chart).evaluate(find, meta)

    @property
    def pick_times(self):
        return self.trace("#timeline", "chapter-picks")["x"]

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

    def click_timeline(self, time, **options):
        """Click at about `time`, and return the time under the pixel that was hit."""
        timeline = self.box.locator("#timeline")
        locate = """(plot, time) => {
            const axis = plot._fullLayout.xaxis, left = plot.getBoundingClientRect().left;
            const x = Math.round(left + axis._offset + axis.d2p(time)) - left;
            return [x, axis.p2d(x - axis._offset)];
        }"""
        x, hit = timeline.evaluate(locate, time)
        timeline.click(position={"x": x, "y": 30}, **options)
        return hit
