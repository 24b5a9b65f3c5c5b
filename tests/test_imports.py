"""What importing SupFL loads, and that its modules form no circle."""

import subprocess
import sys
from graphlib import TopologicalSorter

import grimp


def test_there_is_no_import_cycle():
    """Not even inside functions, or for types alone."""
    graph = grimp.build_graph("supfl_core", "supfl_ui", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "supfl_core.base.errors" in imports["supfl_core.methods.protocol"]
    TopologicalSorter(imports).prepare()  # Raises CycleError, which names the modules.


def test_the_everyday_path_loads_no_heavy_library():
    script = """
import sys, supfl_core as sf
from supfl_core.system.bundled import DEMO_MODEL
from supfl_core.scores.keyframes import oracle_marks
oracle_marks({"a": (sf.Mark(1), sf.Mark(5)), "b": (sf.Mark(2), sf.Mark(6))})
assert "scipy.optimize" not in sys.modules  # Loading several people's marks does that.
video = sf.load_task("demo").videos[0]
sf.plots.timeline(video, sf.load_method(DEMO_MODEL).summarize(video))
print(sorted({"torch", "umap", "transformers", "streamlit"} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
