"""What a figure shows at one setting of its controls, and that as a PNG."""

import io
from typing import TYPE_CHECKING, Any

from rnncount.show.markup import Html, Output, escape

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DPI = 192  # twice that of a screen, so that the picture stays sharp on a fine one
_ROW = 9.5 * DPI  # two figures side by side


class Scene:
    """Matplotlib figures, which stand side by side where there is room.

    `says` is a sentence about them, and `markup` what else is shown, such as `equations`.
    """

    def __init__(self, *figures: "Figure", says: str = "", markup: Html | None = None) -> None:
        self.figures, self.says, self.markup = figures, says, markup or Html()

    def png(self) -> tuple[bytes, int]:
        """All the figures as one picture, and its width on a screen."""
        from PIL import Image

        placed = []
        x = y = width = height = 0
        for fig in self.figures:
            fig.savefig(file := io.BytesIO(), format="tiff", dpi=DPI)  # which is not compressed
            picture = Image.open(file)
            if x and x + picture.width > _ROW:
                x, y = 0, height
            placed.append((picture, (x, y)))
            x += picture.width
            width, height = max(width, x), max(height, y + picture.height)
        sheet = Image.new("RGB", (max(width, 2), max(height, 2)), "white")
        for picture, corner in placed:
            sheet.paste(picture, corner)
        sheet.save(file := io.BytesIO(), format="png")
        return file.getvalue(), sheet.width // 2


def as_scene(parts: Any) -> Scene:
    """A `Scene` from a figure, markup, text, or lists and tuples of them."""
    if isinstance(parts, Scene):
        return parts
    if isinstance(parts, list | tuple):
        scenes = list(map(as_scene, parts))
        figures = [fig for scene in scenes for fig in scene.figures]
        says = " ".join(scene.says for scene in scenes if scene.says)
        return Scene(*figures, says=says, markup=escape([scene.markup for scene in scenes]))
    if isinstance(parts, Output):
        return Scene(markup=Html(parts.html))
    if isinstance(parts, Html):
        return Scene(markup=parts)
    if isinstance(parts, str):
        return Scene(says=parts)
    if not hasattr(parts, "savefig"):
        raise ValueError(f"cannot show {parts!r:.60}: return the figure from plt.subplots()")
    return Scene(parts)
