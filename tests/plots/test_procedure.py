import numpy as np

import supfl_core as sf
from tests.procedure.scripted import Reader, scripted


def test_the_figures_show_what_the_scripts_say():
    videos = scripted("abc", "a_bbc", "acb")
    report = sf.report(Reader(), videos)

    times = {trace.name: trace for trace in sf.plots.step_times(report).data}
    assert times["b"].x == (10, 20, 10) and times["Idle time"].x == (0, 10, 0)
    assert tuple(times["b"].customdata[1]) == ("v1", 20, 40)

    assert sf.plots.step_order(report).data[0].z == ([None, 2, 1], [None, None, 2], [None, 1, None])

    assert len(sf.plots.aligned_runs(report, "v0", "v1").layout.shapes) == 3
    bands = sf.plots.aligned_runs(report, "v0", "v2").layout.shapes
    assert [band.opacity < 0.2 for band in bands] == [True, False, False]

    places = np.array([(t.x, t.y) for t in sf.plots.pick_map(report, Reader()).data])
    assert places.std(axis=2).max() < 0.5 < places.mean(axis=2).std(axis=0).min()
