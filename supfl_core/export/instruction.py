"""A work instruction: each step's name, clearest picture, usual time and the user's note."""

import re
from typing import NamedTuple

from supfl_core.base.text import counted
from supfl_core.export.handout import Handout, basis, duration
from supfl_core.export.item import one_line
from supfl_core.export.pages import page, text

MARKDOWN_HEAD = "<!-- A work instruction, written by SupFL -->\n"
_PICTURE_HEIGHT = 360
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}


class _Card(NamedTuple):
    name: str
    picture: str
    time: str
    note: list[str]


def instruction_html(handout: Handout) -> str:
    items = []
    for number, card in enumerate(_cards(handout), 1):
        image = card.picture and f'<img src="{card.picture}" alt="{text(card.name)}">'
        note = "<br>".join(map(text, card.note))
        items.append(
            f'<article style="--colour:{handout.colours[card.name]}">{image}<div>'
            f'<h2>{number}. {text(card.name)}</h2><p class="quiet">{card.time}</p>'
            f"<p>{note}</p></div></article>\n"
        )
    return page(_title(handout), _lead(handout), handout.credit, "".join(items), "instruction")


def instruction_markdown(handout: Handout) -> str:
    """The pictures are in the file, at its end, so that the text stays easy to edit."""
    blocks, pictures = [f"# {_plain(_title(handout))}", _lead(handout)], []
    for number, card in enumerate(_cards(handout), 1):
        blocks.append(f"## {number}. {_plain(card.name)}")
        if card.picture:
            blocks.append(f"![Step {number}][step-{number}]")
            pictures.append(f"[step-{number}]: {card.picture}")
        blocks += [card.time, *map(_plain, card.note)]
    blocks += [_plain(handout.credit), *pictures]
    return MARKDOWN_HEAD + "\n" + "\n\n".join(filter(None, blocks)) + "\n"


def _title(handout: Handout) -> str:
    return f"{handout.title}: work instruction" if handout.title else "Work instruction"


def _lead(handout: Handout) -> str:
    """A numbered list reads as the only way, which the recordings may not bear out."""
    procedure = handout.procedure
    same = sum(n for steps, n, _ in procedure.variants.to_numpy() if steps == procedure.order)
    kept = f"{counted(same, 'run') if same else 'No run'} had exactly these steps in this order."
    return f"{basis(procedure)} {kept}"


def _cards(handout: Handout) -> list[_Card]:
    total = sum(run.familiar for run in handout.procedure.runs.values())
    cards = []
    for name, runs, usual, low, high in handout.procedure.steps.to_numpy():
        time = f"Usually {duration(usual)}"
        if duration(low) != duration(high):
            time += f"; half of the runs take {duration(low)} to {duration(high)}"
        time += f". Found in {runs} of {counted(total, 'run')}."
        note = handout.notes.get(name, "").splitlines()
        cards.append(_Card(name, handout.picture(name, _PICTURE_HEIGHT), time, note))
    return cards


def _plain(words: str) -> str:
    """Escape what Markdown could read as markup, and leave ordinary punctuation as it is."""
    markup = r"[\\`*_\[\]#|~$<>&{}]|^[-+=:]|(?<=\d)[.)](?= |$)|:(?=\S)|(?<=www)\.|@"
    return re.sub(markup, lambda found: _ENTITIES.get(found[0], f"\\{found[0]}"), one_line(words))
