"""How figures and cards speak of a step."""

import math

from supfl_core.base.summary import Chapter, Summary


def confidence_percent(confidence: float) -> int:
    """Rounded as usual, but 100 only for certainty."""
    return 100 if confidence >= 1 else min(math.floor(100 * confidence + 0.5), 99)


def confidence_words(confidence: float | None) -> str:
    if confidence is None:
        return "confidence not measured"
    return f"{confidence_percent(confidence)}% sure"


def card(summary: Summary, chapter: Chapter) -> tuple[str, str]:
    """The name of a chapter's step, and how sure that is. A plain chapter has only its name."""
    if not summary.identified:
        return chapter.name, ""
    for step in summary.steps:
        if step.representative == chapter.representative:
            return step.name, confidence_words(step.confidence)
    return "Idle", ""
