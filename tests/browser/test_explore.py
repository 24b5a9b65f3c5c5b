import shutil
from urllib.parse import quote

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

import supfl_core as sf
from supfl_core.system.bundled import DEMO_FOLDER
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
        shown = video.segment_at(explorer.pick_times)
        assert D[shown].min(axis=0).sum() + explorer.lam * len(shown) == pytest.approx(
            selection.cost, rel=1e-4
        )
        f1 = sf.score(video, shown[D[shown].argmin(axis=0)]).f1
        expect(page.locator("#scores")).to_contain_text(f"F1{100 * f1:.1f}%")
        expect(page.locator("#clusters tr")).to_have_count(len(shown))
        counts.append(len(shown))
    assert counts[0] > counts[1]

    # The map's margins are the theorem's.
    conditions = sf.check_conditions(D, shown, lam=explorer.lam)
    hollow = np.array(explorer.trace("#main .js-plotly-plot", "segments")["marker"]["symbol"]) > 0
    assert hollow.tolist() == (conditions.intra_slack < 0).tolist()

    explorer.set_k(65)
    expect(page.locator("#picks img[src^='data:']")).to_have_count(65)
    explorer.set_k(9999)
    expect(page.get_by_role("status").last).to_contain_text(str(video.n_segments))


def test_the_timeline_follows_a_drag_without_the_server(page, app, video):
    explorer, held = explore(page, app, video), []

    def picture():
        png = np.frombuffer(page.locator("#timeline").screenshot(), np.uint8)
        return cv2.imdecode(png, cv2.IMREAD_COLOR).astype(int)

    def share_unlike(one, other):
        return np.mean(np.abs(one - other).max(axis=2) > 60)

    before = picture()
    page.route("**/answer", lambda route: held.append(route))
    explorer.slider.focus()
    with page.expect_request("**/answer"):
        page.keyboard.press("PageUp")
    dragged = picture()
    held[0].continue_()
    explorer.ready()
    expect(page.locator("#preview")).to_be_hidden()
    assert share_unlike(dragged, picture()) < 0.015 < 0.04 < share_unlike(dragged, before)


def test_what_is_laid_over_a_chart_meets_what_plotly_drew(page, app, video):
    """`chart.js` places these by private fields of Plotly, which a new version may change."""

    def centre(locator):
        box = locator.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    explorer = explore(page, app, video)
    page.get_by_label("Projection").select_option("PCA")
    expect(page.locator("#main figcaption")).to_contain_text("· PCA")
    expect(page.locator("#main figcaption")).not_to_contain_text("UMAP")
    page.locator("#clusters tr").last.click()
    pick = explorer.trace("#main .js-plotly-plot", "picks")["customdata"][-1]
    expect(page.locator("#main .ring")).to_have_attribute("data-segment", str(pick))
    on_map, on_timeline = (
        page.locator(f"{c} .scatterlayer .point").last for c in ("#main", "#timeline")
    )
    assert centre(page.locator("#main .ring")) == pytest.approx(centre(on_map), abs=1.5)
    assert centre(page.locator("#playhead"))[0] == pytest.approx(centre(on_timeline)[0], abs=1.5)


def test_timeline_map_and_player_share_one_segment(page, app, video):
    explorer = explore(page, app, video, model="demo")
    page.get_by_label("Projection").select_option("PCA")
    expect(page.locator("#main figcaption")).not_to_contain_text("UMAP")
    player, ring = page.locator("video"), page.locator("#main .ring")
    expect(player).to_have_js_property("readyState", 4)

    time = explorer.click_timeline(video.centres[40])
    expect(ring).to_have_attribute("data-segment", "40")
    assert player.evaluate("v => v.currentTime") == pytest.approx(time, abs=0.1)

    pick = explorer.trace("#main .js-plotly-plot", "picks")["customdata"][0]
    page.locator("#main .trace").last.locator(".point").first.hover(force=True)
    expect(page.locator("#main .hovertext")).to_be_visible()
    page.mouse.down()
    page.mouse.up()
    expect(ring).not_to_have_attribute("data-segment", "40")
    clicked = int(ring.get_attribute("data-segment"))
    assert clicked == pick
    assert player.evaluate("v => v.currentTime") == pytest.approx(video.centres[clicked], abs=0.1)
    expect(page.locator("#playhead")).to_be_visible()

    player.evaluate(
        "v => { v.playbackRate = 0.5; v.onloadstart = () => v.restarted = true; v.play() }"
    )
    explorer.drag_to(0.3)
    expect(ring).not_to_have_attribute("data-segment", str(clicked))
    assert player.evaluate("v => !v.restarted && v.currentTime") > video.centres[clicked]


def test_a_segment_is_pinned_and_forbidden_by_a_click(page, app, video):
    explorer = explore(page, app, video)
    picks = video.segment_at(explorer.pick_times).tolist()
    free = next(j for j in range(5, video.n_segments) if j not in picks)
    explorer.click_timeline(video.centres[free])
    page.get_by_role("button", name="Pin", exact=True).click()
    expect(page.locator("#flags span")).to_have_count(1)
    explorer.ready().click_timeline(video.centres[picks[-1]], modifiers=["Alt"])
    expect(page.locator("#flags span")).to_have_count(2)
    now = video.segment_at(explorer.ready().drag_to(0.4).pick_times).tolist()
    assert free in now and picks[-1] not in now


def test_umap_replaces_pca_and_stays_put_when_lam_moves(page, app_with_umap, video, tmp_path):
    # The demo's own maps ship with it. With its columns reversed, this one has to be computed.
    folder = shutil.copytree(DEMO_FOLDER, tmp_path / "a", ignore=shutil.ignore_patterns("videos"))
    path = folder / "features" / f"{video.name}.npy"
    np.save(path, np.load(path)[:, ::-1])
    page.goto(f"{app_with_umap}/explore?task={quote(str(folder))}&model=ufl&video={video.name}")
    explorer = Explorer(page).ready()
    expect(page.locator("#main")).to_have_attribute("data-projection", "UMAP", timeout=400_000)
    expect(page.locator("#main figcaption")).to_contain_text("· UMAP")
    before = explorer.trace("#main .js-plotly-plot", "segments")["x"]
    assert not np.allclose(before, sf.plots.project(video.features)[:, 0], atol=0.01)
    assert explorer.drag_to(0.2).trace("#main .js-plotly-plot", "segments")["x"] == before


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
    explorer.set_k(17)
    expect(page.locator("#clusters tr")).to_have_count(17)
    task = sf.load_task(folder)
    (saved,) = sf.Workspace(app_home).models(task).glob("*.supfl")
    video = task.split()[2][0]
    summary = sf.load_method(saved).summarize(video, k=17)
    assert explorer.pick_times == video.centres[summary.representatives].tolist()
    assert explorer.trace("#timeline", "truth")["text"] == [step.name for step in video.steps]
    assert len(explorer.drag_to(0.9).pick_times) < 17


def test_names_stay_text_on_the_pages(page, app, tmp_path):
    name = "<img src=x> *a* $b$"
    (tmp_path / "features").mkdir()
    np.save(tmp_path / "features" / f"{name}.npy", np.repeat(np.eye(2), 30, axis=0))
    (tmp_path / "task.toml").write_text(f"fps = 1\ncredit = '{HOSTILE}'")
    (tmp_path / "steps.csv").write_text(f"video,start,end,step\n{name},0,50,{HOSTILE}\n")
    for path in ("", "summaries", "explore", "mark", "train", "compare", "dpp"):
        page.goto(f"{app}/{path}?task={quote(str(tmp_path))}")
        if path in ("", "summaries", "explore"):
            expect(page.locator("text.bartext").first).to_have_text(HOSTILE)
        sidebar = page.get_by_test_id("stSidebar")
        expect(sidebar.get_by_text("Video", exact=True)).to_be_visible()
        settle(page)
        assert HOSTILE in sidebar.inner_text().replace("\u2060", "")
        assert page.locator("img[src='x'], a[href='e'], a[href*='f.org']").count() == 0
        assert "b" not in page.locator(".katex annotation").all_text_contents()
