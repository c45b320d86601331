"""Runs `workledger demo`, and writes what it prints to docs/demo.svg as an animation, one scene at a time."""

import re
import subprocess
import textwrap
from pathlib import Path
from xml.sax.saxutils import escape

from measuring import PROGRAM

RECORDING = Path(__file__).parent.parent / "docs/demo.svg"
COLUMNS, COLUMN_PIXELS, LINE_PIXELS, MARGIN_PIXELS = 104, 8.43, 20, 20
SECONDS_A_COMMAND, SECONDS_TO_READ = 1.8, 4.0
STYLE = """text { font: 14px ui-monospace, Menlo, Consolas, monospace; fill: #d0d7de; white-space: pre }
.title { fill: #fff; font-weight: bold } .command { fill: #79c0ff } .error { fill: #ff9492 }"""
PROMPT = re.compile(r"\w+\$ ")


def scenes_of(printed: str) -> list[list[list[str]]]:
    """Each scene as its parts: the explanation, then each command with its output."""
    scenes: list[list[list[str]]] = []
    for line in printed.splitlines():
        if PROMPT.match(line):
            scenes[-1].append([line])
        elif line.startswith(" "):
            scenes[-1][-1].append(line)
        elif line:
            scenes.append([[line]])
    return [scene for scene in scenes if len(scene) > 1]


def rows_of(part: list[str]) -> list[tuple[str, str]]:
    """A part's lines, wrapped, each with its class."""
    rows = []
    for line in part:
        kind = "command" if PROMPT.match(line) else "error" if line.startswith("  error") else "output"
        kind = "title" if kind == "output" and not line.startswith(" ") else kind
        rows += [(kind, row) for row in textwrap.wrap(line, COLUMNS, subsequent_indent="    ")]
    return rows


def draw(scenes: list[list[list[str]]]) -> str:
    total = sum(len(scene) * SECONDS_A_COMMAND + SECONDS_TO_READ for scene in scenes)
    styles, groups, now, tallest = [STYLE], [], 0.0, 0
    for scene in scenes:
        end, row = now + len(scene) * SECONDS_A_COMMAND + SECONDS_TO_READ, 0
        for place, part in enumerate(scene):
            # The first command shows with its explanation, so no scene opens empty.
            name, start = f"part{len(groups)}", now + max(place - 1, 0) * SECONDS_A_COMMAND
            frames = f"0% {{ opacity: 0 }} {start / total:.2%} {{ opacity: 1 }} {end / total:.2%}, to {{ opacity: 0 }}"
            styles.append(
                f"@keyframes {name} {{ {frames} }} #{name} {{ animation: {name} {total:.1f}s step-end infinite }}"
            )
            texts = []
            for kind, text in rows_of(part):
                row += 1
                at = f'x="{MARGIN_PIXELS}" y="{MARGIN_PIXELS // 2 + row * LINE_PIXELS}"'
                texts.append(f'<text class="{kind}" {at}>{escape(text)}</text>')
            row += place == 0
            # A viewer that does not animate shows the first scene.
            groups.append("\n".join([f'<g id="{name}" opacity="{int(now == 0)}">', *texts, "</g>"]))
        now, tallest = end, max(tallest, row)
    width, height = round(COLUMNS * COLUMN_PIXELS) + 2 * MARGIN_PIXELS, tallest * LINE_PIXELS + 2 * MARGIN_PIXELS
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" xml:space="preserve">',
            *["<style>", *styles, "</style>"],
            '<rect width="100%" height="100%" rx="8" fill="#161b22"/>',
            *groups,
            "</svg>\n",
        ]
    )


if __name__ == "__main__":
    demo = subprocess.run([PROGRAM, "demo"], stdout=subprocess.PIPE, encoding="utf-8", check=True)
    RECORDING.write_text(draw(scenes_of(demo.stdout)), "utf-8")
