"""Every figure of the app, as one call that returns a Plotly figure.

Start with `timeline`. Show a figure with `.show()`, or save it with `.write_html(path)`.

- Summaries: `timeline`, `timelines`, `strip`, `embedding_map`.
- A procedure: `step_times`, `step_order`, `group_differences`, `run_timelines`,
  `aligned_runs`, `pick_map`.
- The choice of λ: `path_curves`, `path_picture`.
- Training: `loss_curves`, `violation_curves`, `validation_curves`.
- Experiments: `study_figure`, `differences`, `gain_curves`, `sweeps`, `method_timelines`.
- Theorem 1 and ADMM: `margins_in_plane`, `training_in_plane`, `slack_per_segment`,
  `distance_picture`, `phase_diagram`, `admm_steps`.
- DPPs: `dpp_kernel`, `dpp_samples`, `precision_recall`, `margin_study`.

A new figure starts from `style.figure`, and passes users' text through `style.plain`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
