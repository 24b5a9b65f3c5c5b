"""No modules import one another in a circle, not even inside functions or for types alone."""

from graphlib import TopologicalSorter

import grimp


def test_there_is_no_import_cycle():
    graph = grimp.build_graph("supfl_core", "supfl_ui", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "supfl_core.methods.model_file" in imports["supfl_core.methods.protocol"]
    TopologicalSorter(imports).prepare()  # Raises CycleError, which names the modules.
