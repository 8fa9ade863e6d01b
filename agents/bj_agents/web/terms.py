"""The glossary as a script, so that a page has it before it draws anything."""

import json

from bj_agents.trainer.glossary import TERMS

_ENTRIES = [
    {"section": term.section, "name": term.name, "meaning": term.meaning, "words": term.words}
    for term in TERMS.values()
]
GLOSSARY_SCRIPT = f"export const TERMS = {json.dumps(_ENTRIES)};\n"
