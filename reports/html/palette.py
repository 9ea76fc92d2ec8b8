"""The report's colours. SVG needs them as attributes, since WeasyPrint styles it apart."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Palette:
    accent: str
    alert: str
    ink: str = "#19222e"
    muted: str = "#556070"
    faint: str = "#9aa4b1"
    rule: str = "#d9dee5"
    wash: str = "#f3f5f8"

    def tint(self, colour: str, strength: float) -> str:
        """The colour thinned with white."""
        channels = (int(colour[at : at + 2], 16) for at in (1, 3, 5))
        return "#" + "".join(f"{round(255 - (255 - c) * strength):02x}" for c in channels)

    def heat(self, level: int, levels: int) -> str:
        """Darker for more, so that it survives a grey printer."""
        return self.tint(self.accent, 0.07 + 0.93 * (level / (levels - 1)) ** 1.2)

    def line(self, place: int, is_limit: bool = False) -> str:
        others = (self.accent, "#0f7b6c", "#9a6200", "#6b4fa1", self.muted)
        return self.alert if is_limit else others[place % len(others)]
