"""Works the Mark page as a user does."""

import shutil
from urllib.parse import urlencode

from playwright.sync_api import expect

from supfl_core.system.bundled import DEMO_FOLDER


def unlabelled_folder(parent, n_videos):
    folder = parent / "recordings"
    folder.mkdir()
    for i, path in enumerate(sorted(DEMO_FOLDER.rglob("*.mp4"))[:n_videos]):
        shutil.copyfile(path, folder / f"take{i + 1}.mp4")
    (folder / "task.toml").write_text('backbone = "quick"\n')
    return folder


class Editor:
    def __init__(self, page):
        self.page = page
        self.rows = self.part("list").locator("li.own")
        self.pale = self.part("list").locator("li.pale")
        self.steps = page.locator(".editor .step")
        self.dots, self.cuts = (page.locator(f".editor .{kind}") for kind in ("dot", "cut"))

    @classmethod
    def open(cls, page, app, task, **query):
        page.goto(f"{app}/mark?{urlencode({'task': task, **query})}")
        return cls(page).saved()

    def part(self, name):
        return self.page.locator(f"#{name}")

    def saved(self):
        expect(self.part("saved")).to_have_text("Saved")
        expect(self.part("editor")).to_have_attribute("aria-busy", "false")
        return self

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        return self

    def type_name(self, name, key_by_key=False):
        self.press("Enter")
        keyboard = self.page.keyboard
        (keyboard.type if key_by_key else keyboard.insert_text)(name)
        return self.press("Enter")

    def spot(self, share):
        """The point on the timeline's ruler at this share of the video."""
        box = self.page.locator(".editor .ruler").bounding_box()
        return box["x"] + share * box["width"], box["y"] + box["height"] / 2

    def seek(self, share):
        self.page.mouse.click(*self.spot(share))
        return self

    def drag(self, grip, share):
        grip.hover(position={"x": 7, "y": 9})
        self.page.mouse.down()
        self.page.mouse.move(*self.spot(share), steps=4)
        self.page.mouse.up()
        return self

    def video(self, attribute):
        return self.part("video").evaluate(f"video => video.{attribute}")

    def times(self):
        return self.rows.locator("time").all_inner_texts()

    def names(self):
        return self.rows.locator("input").evaluate_all("fields => fields.map((f) => f.value)")

    def shown(self):
        """Each step on the timeline: its name, and its start and end as shares of the video."""
        read = """bands => bands.map(({ textContent, style }) => {
            const [left, width] = [style.left, style.width].map((percent) => parseFloat(percent));
            const share = (percent) => Math.round(10 * percent) / 1000;
            return [textContent, share(left), share(left + width)];
        })"""
        return [tuple(step) for step in self.saved().steps.evaluate_all(read)]
