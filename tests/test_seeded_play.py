import json

import pytest
from seeded import DIGESTS, PARTS


@pytest.mark.parametrize("part", PARTS)
def test_the_same_seeds_play_the_same_games(part):
    assert PARTS[part]() == json.loads(DIGESTS.read_text())[part]
