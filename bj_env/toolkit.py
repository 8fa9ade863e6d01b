"""What `agents` may use of the engine beyond its public names. import-linter holds it to this.

These names are not public, and may change in any release.
"""

from bj_env.charts.sources import named_paths
from bj_env.kernel.experience import ROUND_SLOT
from bj_env.observations.betting import DEFAULT_BETS, DEFAULT_CHIPS
from bj_env.observations.choosing import observer_for
from bj_env.observations.layout import HAND_FEATURES, IS_NEW_SHOE, LEGAL, SHOWN, SPLIT_HAND
from bj_env.observations.observers import Masks
from bj_env.simulation.experience import gather_experience
from bj_env.simulation.figures import count_rows
from bj_env.simulation.game_log import GameLog
from bj_env.simulation.in_batches import plays_in_batches
from bj_env.simulation.intervals import margin_of
from bj_env.simulation.jobs import make_job
from bj_env.simulation.logs import HAND_FILE, SHOE_FILE, log_files
from bj_env.simulation.runner import Progress, parse_precision, run
from bj_env.simulation.tally import Tally
from bj_env.solver.efficiency import efficiencies
from bj_env.solver.indices import Deviation, deviations, suited
from bj_env.solver.solution import basic_moves
from bj_env.table.agent import (
    action_without_a_hand,
    ask_move,
    counts_cards,
    illegal_choices,
    learnt_luck_free,
)
from bj_env.table.driver import move_steps, round_steps
from bj_env.table.luck import STACKED, luck_as_if_drawn, luck_of, why_luck_is_unknown
from bj_env.table.models import warn_of_other_rules
from bj_env.table.players import Player
from bj_env.table.policies import BettingPolicyAgent, PolicyAgent, policy_agent
from bj_env.table.refusals import checked_bet
from bj_env.table.strategy_agent import counts, strategy_of, true_count
from bj_env.table.table import inventory
from bj_env.table.values import given_up
from bj_env.table.views import format_chips
