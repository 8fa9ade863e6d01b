"""The render modes that the single and vector envs share."""

from typing import Any

from bj_env.render.text import render_text
from bj_env.table.views import View
from bj_env.text.values import parse_choice

METADATA: dict[str, Any] = {"render_modes": ["ansi", "human", "rgb_array"], "render_fps": 2}


def checked_mode(mode: str | None) -> str | None:
    return mode and parse_choice(mode, "render_mode", METADATA["render_modes"])


def frame(view: View, mode: str | None) -> Any:
    if mode == "rgb_array":
        from bj_env.render.picture import render_picture

        return render_picture(view)
    if mode == "human":
        print(render_text(view))
    return render_text(view) if mode == "ansi" else None
