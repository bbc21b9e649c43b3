"""Draw each figure for the site, where there is no kernel. The build loads this into its kernels.

A figure stores a frame for each setting of its `Choice`s. book/_static/figures.js shows them.
"""

import json
import zlib
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

from rnncount.floats.formats import FORMATS
from rnncount.sat.network import SatNetwork
from rnncount.show.controls import Choice, Control, Moves, Range, Slider
from rnncount.show.figures import Shown
from rnncount.show.markup import Html, escape, tag
from rnncount.show.scene import Scene
from rnncount.show.words import num


class Frame(NamedTuple):
    says: str
    stage: Html


def load_ipython_extension(shell: Any) -> None:
    formatter = shell.display_formatter.ipython_display_formatter
    formatter.for_type(Shown, lambda shown: shown._ipython_display_(for_the_site(shown)))


def for_the_site(shown: Shown) -> str:
    first = _frame(shown, shown.scene)
    stage = tag("div", first.stage, class_="rc-stage")
    caption = tag("figcaption", shown.caption) if shown.caption else ""
    if not shown.controls:
        status = tag("p", first.says, class_="rc-status") if first.says else ""
        return tag("figure", stage, status, caption, class_="rc")

    panel = tag("div", [_control(*item) for item in shown.controls.items()], class_="rc-controls")
    status = tag("p", first.says, class_="rc-status", aria_live="polite")
    # The answer to a typed word stands right under its box.
    typed = any(isinstance(control, Moves) for control in shown.controls.values())
    parts = [panel, status, stage] if typed else [panel, stage, status]
    stored = _json(_frames(shown, first) | {"data": shown.data})
    return tag("figure", parts, stored, caption, class_="rc", data_live=shown.script or "frames")


def _frame(shown: Shown, scene: Scene) -> Frame:
    from rnnbuild.svg import picture  # and so matplotlib, which a page with no figure is spared

    key = f"f{zlib.crc32(shown.alt.encode()):x}"
    pictures = [
        picture(fig, shown.alt, f"{key}-{k}", scripted=bool(shown.script))
        for k, fig in enumerate(scene.figures)
    ]
    markup = tag("div", scene.markup, class_="rc-markup") if scene.markup else ""
    return Frame(scene.says, escape([markup, "\n", pictures]))


def _frames(shown: Shown, first: Frame) -> dict[str, Any]:
    """Frames share most of their lines, so each is a list of numbers of lines."""
    choices = {name: c for name, c in shown.controls.items() if isinstance(c, Choice)}
    defaults = {name: control.default for name, control in shown.controls.items()}
    # A script draws the word, and the default one may not suit every frame.
    blank = {name: "" for name, c in shown.controls.items() if isinstance(c, Moves)}
    lines: dict[str, int] = {}
    frames = []
    for values in product(*(choice.values for choice in choices.values())):
        setting = defaults | dict(zip(choices, values))
        frame = first if setting == defaults else _frame(shown, shown.scene_at(setting | blank))
        own = [frame.says, *frame.stage.split("\n")]
        frames.append([lines.setdefault(line, len(lines)) for line in own])
    labels = {name: list(map(choice.show, choice.values)) for name, choice in choices.items()}
    return {"labels": labels, "lines": list(lines), "frames": frames}


def _control(name: str, control: Control) -> Html:
    """A control is switched off until its script has started."""
    common = {"disabled": "", "autocomplete": "off", "aria_label": control.label}
    if isinstance(control, Range):
        scale = {"min": control.low, "max": control.high, "step": 0.01, "value": control.default}
        kind = "range"
        parts = [tag("input", type="range", **scale, **common), tag("b", num(control.default))]
    elif isinstance(control, Moves):
        plain = {"spellcheck": "false", "autocapitalize": "off", "autocorrect": "off"}
        keys = [_button(symbol, data_symbol=symbol) for symbol in control.symbols]
        keys += [_button(edit, data_edit=edit) for edit in ("undo", "clear")]
        kind = "moves"
        parts = [
            tag(
                "input",
                type="text",
                value=control.default,
                data_longest=control.longest,
                **plain,
                **common,
            ),
            tag("div", keys),
        ]
    elif isinstance(control, Slider):
        scale = {"max": len(control.values) - 1, "value": control.values.index(control.default)}
        label = tag("b", control.show(control.default))
        kind, parts = "slider", [tag("input", type="range", min=0, **scale, **common), label]
    else:
        buttons = [
            _button(control.show(value), aria_pressed=json.dumps(value == control.default))
            for value in control.values
        ]
        kind, parts = "choice", [tag("div", buttons, role="group", aria_label=control.label)]
    label = tag("span", control.label)
    return tag("div", label, parts, class_="rc-control", data_control=name, data_kind=kind)


def _button(label: str, **attributes: object) -> Html:
    return tag("button", label, type="button", disabled="", **attributes)


def _plain(thing: object) -> object:
    """What JSON lacks: a fraction is two whole numbers as text, and a network is its weights."""
    if isinstance(thing, Fraction):
        return [str(thing.numerator), str(thing.denominator)]
    if isinstance(thing, SatNetwork):
        neurons = [vars(neuron) | {"weights": dict(neuron.weights)} for neuron in thing.neurons]
        formats = {name: [fmt.precision, fmt.min_exponent] for name, fmt in FORMATS.items()}
        names = {"alphabet": thing.alphabet, "state": thing.state, "formats": formats}
        return {"neurons": neurons, **names}
    raise TypeError(f"a figure's script cannot be handed {thing!r}")


def _json(value: object) -> Html:
    text = json.dumps(value, default=_plain, ensure_ascii=False, separators=(",", ":"))
    safe = text.replace("</", "<\\/").replace("<!", "\\u003c!")
    return tag("script", Html(safe), type="application/json")
