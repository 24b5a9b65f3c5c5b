"""Ten visitors on Explore while a model trains, for the test and for the memory benchmark."""

import time
from contextlib import contextmanager

import supfl_core as sf
from supfl_core.project.jobs import start_job
from supfl_core.project.training import train
from tests.browser.driver import new_page
from tests.browser.explorer import Explorer

N_VISITORS = 10


@contextmanager
def training(home):
    """A training job that would go on for hours."""
    job = start_job(
        sf.Workspace(home),
        "crowd",
        train,
        source={"path": "demo"},
        method="supfl-linear",
        seed=0,
        settings={"epochs": 10**6, "patience": 0},
        plan={"hold_out": True},
    )
    try:
        while job.running and not job.status().done:
            time.sleep(0.1)
        yield job
    finally:
        job.kill()


def arrive(context, address, video):
    page = context.new_page()
    page.goto(f"{address}/explore?task=demo&model=demo&video={video.name}&lead=intervals")
    return Explorer(page)


@contextmanager
def crowd(browser, address):
    """Explorers in ten tabs, each a session of its own, on seven different videos."""
    context, videos = new_page(browser).context, sf.load_task("demo").videos
    try:
        yield [arrive(context, address, videos[i % 7]).ready() for i in range(N_VISITORS)]
    finally:
        context.close()


def all_move(explorers, share):
    """Let go of every slider before waiting for any answer."""
    move = """(input, share) => {
        input.value = share * input.max;
        for (const type of ["input", "change"]) input.dispatchEvent(new Event(type));
    }"""
    for explorer in explorers:
        explorer.slider.evaluate(move, share)
    for explorer in explorers:
        explorer.ready()
