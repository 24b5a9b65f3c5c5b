import json

import numpy as np
import pandas as pd
import pytest

from supfl_core.methods.verdict import Verdict

COLUMNS = ["step", "marks", "named_right", "taken_for", "taken_for_share", "boundary_error"]
STEPS = [
    ("<b>pour</b>", 10, 0.3, "(idle)", 0.5, 0.25),
    ("whisk", 1, 0.0, "flip", 1.0, np.nan),
    ("flip", 20, 1.0, None, 0.0, 2.0),
    ("serve", 0, np.nan, None, 0.0, np.nan),
]


def verdict(named_right=0.7, guess=0.4, steps=STEPS, **changes):
    rest = {"boundary_error": 1.5, "recordings": {"a": 0.6, "b": 0.8}, "people": 0}
    rest |= {"idle_unclear": False} | changes
    table = pd.DataFrame(steps, columns=COLUMNS)
    return Verdict(named_right, named_right - 0.05, named_right + 0.05, guess, table, **rest)


@pytest.mark.parametrize(
    ("named_right", "guess", "loud", "advice"),
    [
        (0.70, 0.40, False, "Mark another recording: c."),
        (0.41, 0.40, True, "Mark another recording: c."),
        (0.95, 0.40, False, "You can stop marking"),
        (0.95, 0.96, True, "Mark another recording: c."),
    ],
)
def test_it_says_what_to_do_and_is_loud_about_a_guess(named_right, guess, loud, advice):
    text = verdict(named_right, guess, [("flip", 20, named_right, None, 0.0, 2.0)]).text("c")
    assert text.startswith("THIS MODEL IS NO BETTER THAN A GUESS") == loud
    assert advice in text and f"about {100 * named_right:.0f}%" in text


def test_advice_goes_by_what_the_trials_measured():
    raised = verdict(0.9, 0.4, [("flip", 20, 0.8, None, 0.0, 2.0)])
    assert not raised.enough and "come to 80%" in str(raised)
    assert not verdict(0.5, 0.4, [("flip", 20, 0.41, None, 0.0, 2.0)]).beats_guess


def test_a_guess_inside_the_range_is_owned_up_to():
    assert "may be no better" in str(verdict(0.44)) and "may be no" not in str(verdict(0.46))


def test_the_weak_step_is_one_with_enough_marks_to_tell():
    assert verdict().weak_step == "<b>pour</b>"
    assert "30% of the time, and most often taken for idle time" in verdict().advice()[1]
    assert verdict(1.0, steps=STEPS[2:]).weak_step is None


def test_the_table_the_notebook_and_the_json_agree():
    assert verdict().table()[1] == [
        ["<b>pour</b>", "30%", "10", "50% idle time", "0.25 s"],
        ["whisk", "0%", "1", "100% flip", ""],
        ["flip", "100%", "20", "", "2.0 s"],
        ["serve", "not tried", "0", "", ""],
    ]
    assert "Off by" not in str(verdict(boundary_error=None))
    shown = verdict(idle_unclear=True)._repr_html_()
    assert "<b>pour" not in shown and "50% idle time" in shown and "Are there pauses" in shown
    stored = json.loads(json.dumps(verdict().as_dict(), allow_nan=False))
    assert stored["steps"][3]["named_right"] is None and stored["weak_step"] == "<b>pour</b>"
