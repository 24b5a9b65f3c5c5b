"""What a study shows, in a sentence or two. Each claim is read off the results."""

from supfl_core.compare.results import Results
from supfl_core.compare.studies import LADDER, REFERENCE
from supfl_core.compare.tables import signed
from supfl_core.scores.segmentation import ALL_SCORE_TITLES


def finding(results: Results, score: str) -> str:
    """What the complete rows show by this score. Empty where there is nothing to say yet."""
    if results.study == "sweep":
        return ""
    say = {"curves": _of_training, "ceiling": _of_the_ceiling}.get(results.study, _of_the_best)
    text = say(results, score)
    return f"On average over the tasks: {text}" if text and results.averages else text


def _means(results: Results, score: str) -> dict[str, float]:
    rows = results.overall_rows
    return {r.method: r.scores[score].mean for r in rows if r.complete and score in r.scores}


def _of_the_best(results: Results, score: str) -> str:
    """A lead is clear if the 95% interval of the difference from every other row is above zero."""
    means = _means(results, score)
    if len(means) < 2:
        return ""
    best, *rivals = sorted(means, key=lambda method: -means[method])
    highest = f"the highest {ALL_SCORE_TITLES[score]}, {100 * means[best]:.1f}%."
    # A lead that would be printed as 0.0 is none.
    if level := [rival for rival in rivals if means[best] - means[rival] < 0.0005]:
        return f"{', '.join([best, *level[:-1]])} and {level[-1]} tie for {highest}"
    lows = {rival: results.versus(best, rival)[score].low for rival in rivals}
    unbeaten = [rival for rival, low in lows.items() if low is None or low <= 0]
    if not unbeaten:
        trust = "a clear lead"
    elif lows[unbeaten[0]] is None:
        trust = "but too few videos were tested to tell that from chance"
    else:
        which = "that" if unbeaten[0] == rivals[0] else f"its lead over {unbeaten[0]}"
        trust = f"but on these videos {which} could be chance"
    lead = 100 * (means[best] - means[rivals[0]])
    return (
        f"{best} has {highest} That is {lead:.1f} points above the runner-up, {rivals[0]}, {trust}."
    )


def _of_training(results: Results, score: str) -> str:
    """Training is judged against epoch 0, since a method may be far from `ufl` before any."""
    gains = results.gains().query("score == @score")
    if gains.empty:
        return ""
    trials = gains.groupby(["task", "split", "seed"]).gain
    start, change = trials.first(), trials.last() - trials.first()
    mean_start, mean_change = (own.groupby("task").mean().mean() for own in (start, change))
    span = f" ({signed(change.min())} to {signed(change.max())} over the splits and seeds)"
    return (
        f"At epoch 0, before any training, {results.methods[-1]} is {signed(mean_start)} points of "
        f"{ALL_SCORE_TITLES[score]} from {REFERENCE}. By the last epoch, training has changed that "
        f"by {signed(mean_change)}{span if len(change) > 1 else ''}."
    )


def _of_the_ceiling(results: Results, score: str) -> str:
    means = _means(results, score)
    if means.keys() != LADDER.keys():
        return ""
    gains = [
        f"{signed(means[method] - means[REFERENCE])} from {what}"
        for method, what in LADDER.items()
        if method != REFERENCE
    ]
    algorithm, ceiling = (results.row(name).scores[score].low for name in ("supfl-linear", "lda"))
    if algorithm is None or ceiling is None:
        lesson = "Too few videos were tested to tell these from chance."
    elif algorithm > 0:
        lesson = "Here Algorithm 1 gains clearly."
    elif ceiling > 0:
        lesson = "A map has something to give here, but Algorithm 1 shows no clear gain."
    else:
        lesson = "Algorithm 1 shows no clear gain here, and nor does a map that knows every label."
    return f"{lesson} Over the raw features, {ALL_SCORE_TITLES[score]} moves by {', '.join(gains)}."
