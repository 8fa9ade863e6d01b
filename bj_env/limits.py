"""The largest inputs that we accept. docs/formats.md lists them for users."""

MEGABYTE = 2**20

SEATS = 7
DECKS = 8
HANDS_PER_SEAT = 4
STACKED_CARDS = 52 * DECKS
CHIPS = 10**12
BET = 10**9
BET_SIZES = 32
SEED = 2**128 - 1
COUNT = 50  # how far a count reaches each way, for each point of its largest tag
COUNTS = 2_501  # that one system tells apart
NAMED_COUNT = 10_000  # of an index, a bet or a habit, each way

ENVS = 1_000_000
GAMES = 10_000  # different rules in one env
WORKERS = 1_024
ROUNDS = 10**13
PRECISION = 1e-7  # the finest
TRIPS = 1_000_000
TRIP_ROUNDS = 1_000_000
BANKROLL_STATES = 5_000_000  # stacks times rounds, for an exact value
WRAPPED_STATES = 200_000  # the same, when each must be dealt in a copy of an env
MODEL_STATE_BETS = 1_500_000  # states times bets, for `P` in Bankroll
SWEEP_ROWS = 1_000
AGENTS = 100
QUESTIONS = 100_000
CLIENTS = 1_024  # of one server, at once
BROWSERS = 200  # of the owner's, and as many guests in a challenge
WEB_ROUNDS = 2_000  # of one game in a browser
CHALLENGE_ROUNDS = 500
NAME_LENGTH = 48  # of a guest

REQUEST_BYTES = 16 * 1_024  # from a page
SETTINGS_BYTES = MEGABYTE  # rules, charts and counting systems
KEY_PARTS = 8  # of a dotted key in TOML
WORKBOOK_BYTES = 16 * MEGABYTE  # unpacked
TABLE_BYTES = 16 * MEGABYTE  # a saved Q table
CHART_CELLS = 50_000
CHART_FILES = 20  # and sheets in a workbook
CHART_DEPTH = 10  # of JSON
TRAINED_BYTES = 256 * MEGABYTE
RECORDING_BYTES = 256 * MEGABYTE
LOG_BYTES = 1_024 * MEGABYTE
EXAM_BYTES = 1_024 * MEGABYTE  # questions, or answers
