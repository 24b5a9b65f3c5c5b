import re
import shutil
from urllib.parse import quote

import numpy as np
import pytest
from playwright.sync_api import expect

import supfl_core as sf
from supfl_core.project.project import Project
from supfl_core.system.bundled import DEMO_FOLDER
from supfl_core.theory import CONDITIONS
from tests.browser.driver import running_app, settle
from tests.browser.explorer import Explorer

HOSTILE = "<img src=x onerror=alert(1)> **b** $x$ :red[c] [d](e) :smile: www.f.org %{x}"


@pytest.fixture
def video():
    return sf.load_task("demo").videos[0]


@pytest.fixture
def app_with_umap(tmp_path):
    with running_app(tmp_path, umap=True) as (address, _):
        yield address


def explore(page, app, video, model="ufl"):
    page.goto(f"{app}/explore?task=demo&model={model}&video={video.name}")
    return Explorer(page).ready()


def test_the_page_shows_what_the_library_selects(page, app, video):
    explorer, D = explore(page, app, video), sf.distances(video.features)
    counts = []
    for share in (0.15, 0.6):
        selection = sf.select(D, lam=explorer.drag_to(share).lam)
        shown = np.array(explorer.picks)
        assert D[shown].min(axis=0).sum() + explorer.lam * len(shown) == pytest.approx(
            selection.cost, rel=1e-4
        )
        f1 = sf.score(video, shown[D[shown].argmin(axis=0)]).f1
        expect(page.locator("#score")).to_have_text(f"{100 * f1:.1f}%")
        counts.append(len(shown))
    assert counts[0] > counts[1]

    # The margins, the hollow points and the chosen cluster's verdicts are the theorem's.
    conditions = sf.check_conditions(D, shown, lam=explorer.lam)
    page.locator("#margins .row").last.click(force=True)  # The drawing takes clicks as a whole.
    expect(page.locator("#cluster .condition")).to_have_count(3)
    margins = [float(text) for text in page.locator("#margins .margin").all_text_contents()]
    assert margins == pytest.approx([c.margin for c in conditions.clusters], rel=6e-3)
    expect(page.locator("#map .pick")).to_have_count(len(shown))
    for drawing in ("#map", "#margins"):
        assert explorer.count_dots(drawing, "outside") == conditions.broken("intra").sum()
    last = conditions.assignment == shown[-1]
    for name, row in zip(CONDITIONS, page.locator("#cluster .condition").all(), strict=True):
        broken = conditions.broken(name)[last].sum()
        expect(row).to_contain_text(f"fails at {broken} of {last.sum()}" if broken else "holds")

    page.get_by_text("The whole λ path").click()
    expect(page.locator("#picture .legendtext").first).to_be_visible()
    explorer.set_k(65)
    expect(page.locator("#picks img[src^='data:']")).to_have_count(65)
    explorer.set_k(9999)
    expect(page.locator("#status")).to_contain_text(str(video.n_segments))


def test_a_drag_needs_no_server_and_ends_a_links_warning(page, app, video):
    page.goto(f"{app}/explore?task=demo&model=ufl&video={video.name}&k=9999")
    explorer, held = Explorer(page).ready(), []
    expect(page.locator("#warning")).to_contain_text("not the link's")
    before = explorer.picks, page.locator("#margins .margin").all_text_contents()
    page.route("**/answer", lambda route: held.append(route))
    explorer.slider.focus()
    with page.expect_request("**/answer"):
        page.keyboard.press("PageDown")
    dragged = explorer.picks, page.locator("#margins .margin").all_text_contents()
    assert dragged[0] != before[0] and dragged[1] != before[1]
    held[0].continue_()
    assert explorer.ready().picks == dragged[0]
    expect(page.locator("#warning")).to_be_hidden()


def test_one_screen_holds_the_paper_and_all_share_one_segment(page, app, video):
    page.set_viewport_size({"width": 1280, "height": 800})
    explorer = explore(page, app, video, model="demo")
    expect(page.locator("#cluster .condition")).to_have_count(3)
    for part in ("#lam", "#timeline", "#legend", "#map", "#margins", "#verdict", "#cluster"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    steps = sf.load_task("demo").steps
    numbers = [str(steps.index(name) + 1) for name in video.labels[explorer.picks]]
    assert page.locator("#timeline .pick").all_text_contents() == numbers
    for pick, number in zip(explorer.picks, numbers, strict=True):
        expect(page.locator(f"#map .pick[data-segment='{pick}']")).to_have_text(number)
    expect(page.locator("#legend > span")).to_have_text(
        [f"{i + 1}{s}" for i, s in enumerate(steps)]
    )

    player, ring = page.locator("video"), page.locator("#map .ring")
    expect(player).to_have_js_property("readyState", 4)
    time = explorer.click_timeline(video.centres[40] / video.duration) * video.duration
    expect(ring).to_have_attribute("data-segment", "40")
    assert player.evaluate("v => v.currentTime") == pytest.approx(time, abs=0.1)

    pick = explorer.picks[0]
    page.locator(f"#map .pick[data-segment='{pick}'] path").click(force=True)
    expect(ring).to_have_attribute("data-segment", str(pick))
    assert player.evaluate("v => v.currentTime") == pytest.approx(video.centres[pick], abs=0.1)
    line, diamond = (page.locator(x).first.bounding_box() for x in ("#playhead", "#timeline .pick"))
    assert line["x"] + 1 == pytest.approx(diamond["x"] + diamond["width"] / 2, abs=1.5)

    player.evaluate(
        "v => { v.playbackRate = 0.5; v.onloadstart = () => v.restarted = true; v.play() }"
    )
    explorer.drag_to(0.3)
    expect(ring).not_to_have_attribute("data-segment", str(pick))
    assert player.evaluate("v => !v.restarted && v.currentTime") > video.centres[pick]


def test_a_segment_is_pinned_and_forbidden_by_a_click(page, app, video):
    explorer = explore(page, app, video)
    picks, shares = explorer.picks, video.centres / video.duration
    free = next(j for j in range(5, video.n_segments) if j not in picks)
    explorer.click_timeline(shares[free])
    page.get_by_role("button", name="Pin", exact=True).click()
    expect(page.locator("#timeline .flag")).to_have_count(1)
    explorer.ready().click_timeline(shares[picks[-1]], modifiers=["Alt"])
    expect(page.locator("#timeline .flag")).to_have_count(2)
    expect(page.get_by_test_id("stMain")).not_to_be_focused()  # It would get a frame.
    now = explorer.ready().drag_to(0.4).picks
    assert free in now and picks[-1] not in now


def test_a_papers_model_plays_through_its_epochs(page, app, app_home, video):
    task = sf.load_task("demo")
    method = sf.make_method("supfl-linear", epochs=3).fit(task.videos[1:3], task.videos[3:4])
    saved = Project(task, sf.Workspace(app_home)).add_model(method)
    explorer = explore(page, app, video, saved.name)
    saved.unlink()
    expect(page.get_by_role("button", name="Model's steps")).to_be_disabled()
    expect(page.locator("#whyLead")).to_have_text("This model's steps are ADMM's.")
    k, before = len(explorer.picks), page.locator("#map .outside").first.get_attribute("d")
    page.get_by_role("button", name="Epochs").click()
    expect(page.locator("#whyEpoch")).to_have_text("Epoch 3")
    last = sf.select(sf.distances(method.epoch_maps[3](video.features)), k=k)
    assert explorer.ready().picks == last.representatives.tolist()
    assert explorer.lam == pytest.approx(last.lam) and "space=3" in page.url
    assert page.locator("#map .outside").first.get_attribute("d") != before


def test_umap_replaces_pca_and_stays_put_when_lam_moves(page, app_with_umap, video, tmp_path):
    # The demo's own maps ship with it. With its columns reversed, this one has to be computed.
    folder = shutil.copytree(DEMO_FOLDER, tmp_path / "a", ignore=shutil.ignore_patterns("videos"))
    path = folder / "features" / f"{video.name}.npy"
    np.save(path, np.load(path)[:, ::-1])
    page.goto(f"{app_with_umap}/explore?task={quote(str(folder))}&model=ufl&video={video.name}")
    explorer = Explorer(page).ready()
    expect(page.locator("#map")).to_have_attribute("data-projection", "UMAP", timeout=400_000)
    expect(page.locator("#mapNote")).not_to_contain_text("PCA")

    def place():
        return page.locator("#map .ring").evaluate("ring => ring.outerHTML")

    explorer.click_timeline(0.5)
    page.wait_for_timeout(1000)  # The points glide to their new places.
    before = place()
    explorer.drag_to(0.2)
    assert place() == before
    page.get_by_label("Projection").select_option("PCA")
    expect(page.locator("#map")).to_have_attribute("data-projection", "PCA")
    page.wait_for_timeout(1000)
    assert place() != before


def test_a_real_task_from_opening_to_the_timeline(page, app, app_home, data):
    folder = data / "salads-sensors"
    page.goto(app)
    page.get_by_label("A folder of videos or features").fill(str(folder))
    page.get_by_test_id("stTabs").get_by_role("button", name="Open", exact=True).click()
    expect(page.get_by_text("17 named steps")).to_be_visible()
    page.get_by_role("button", name="Train a model").click()
    page.get_by_text("Settings", exact=True).click()
    page.get_by_label("Epochs", exact=True).fill("100000")
    page.keyboard.press("Enter")
    settle(page)
    page.get_by_role("button", name="Train").click()

    # The job outlives a change of page and a reload, draws its curves in place, and can be stopped.
    expect(page.get_by_test_id("stMain").get_by_role("button", name="Stop")).to_be_visible()
    page.get_by_role("link", name="Home").click()
    page.get_by_role("link", name="Train").click()
    expect(page.get_by_role("heading", name="Saved models")).to_be_visible()
    page.reload()
    curves = page.locator(".js-plotly-plot").first.element_handle()
    drawn = curves.evaluate("plot => plot.data[0].y.length")
    page.wait_for_function("([plot, n]) => plot.data[0].y.length > n", arg=[curves, drawn])
    page.get_by_test_id("stMain").get_by_role("button", name="Stop").click()
    page.get_by_role("button", name="Explore its picks").click()

    explorer = Explorer(page).ready()
    page.get_by_role("button", name="Model's steps").click()
    explorer.set_k(17)
    expect(page).to_have_url(re.compile("k=17"))
    task = sf.load_task(folder)
    (saved,) = sf.Workspace(app_home).models(task).glob("*.supfl")
    video = task.split()[2][0]
    summary = sf.load_method(saved).summarize(video, k=17)
    assert explorer.ready().picks == summary.representatives.tolist()
    assert len(explorer.drag_to(0.9).picks) < 17


def test_names_stay_text_on_the_pages(page, app, tmp_path):
    name = "<img src=x> *a* $b$"
    (tmp_path / "features").mkdir()
    np.save(tmp_path / "features" / f"{name}.npy", np.repeat(np.eye(2), 30, axis=0))
    (tmp_path / "task.toml").write_text(f"fps = 1\ncredit = '{HOSTILE}'")
    (tmp_path / "steps.csv").write_text(f"video,start,end,step\n{name},0,50,{HOSTILE}\n")
    for path in ("", "summaries", "explore", "mark", "train", "compare", "dpp"):
        page.goto(f"{app}/{path}?task={quote(str(tmp_path))}")
        if path == "explore":
            expect(page.locator("#timeline .truth text")).to_have_text(f"1 {HOSTILE}")
        if path in ("", "summaries"):
            expect(page.locator("text.bartext").first).to_have_text(HOSTILE)
        sidebar = page.get_by_test_id("stSidebar")
        expect(sidebar.get_by_text("Video", exact=True)).to_be_visible()
        settle(page)
        assert HOSTILE in sidebar.inner_text().replace("\u2060", "")
        assert page.locator("img[src='x'], a[href='e'], a[href*='f.org']").count() == 0
        assert "b" not in page.locator(".katex annotation").all_text_contents()
