from functools import cache

import pandas as pd
import pytest

from bj_agents import load_agent
from bj_env import Rules, simulate
from bj_env.analysis import analyze, read_logs
from bj_env.errors import FileError
from bj_env.simulation import LogWriter


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    simulate(load_agent("hi-lo", "vegas"), "vegas", shoes=600, seed=1, log=LogWriter(folder))
    return folder


@pytest.fixture
def shoes(logs):
    return pd.read_csv(logs / "shoe_data.csv")


@cache
def shoes_in(clean_log):
    return read_logs(clean_log).shoes


def report_on(frame, tmp_path):
    frame.to_csv(tmp_path / "log.csv", index=False)
    return analyze(tmp_path / "log.csv")


@pytest.mark.slow
def test_the_classic_study(bj, tmp_path):
    found = bj("study classic --seed 2 --json").json
    assert found["shoes"] == 2880
    assert abs(found["hands_per_shoe"] - 44.7) < 0.05 + 3 * 0.03  # three standard errors
    assert abs(found["win_push_pct"] - 0.522) < 3 * 0.0014
    assert found["accuracy"]["logistic"] > found["accuracy"]["majority"] + 0.1
    page = (tmp_path / "classic" / "report.html").read_text()
    for part in (
        "no detectable difference",
        "predict nothing about the next",
        "49.5%",
        "Confusion matrix",
    ):
        assert part in page
    assert page.count('src="data:image/png') == page.count("src=") == 3


def test_either_log_alone_gives_the_same_shoes(logs):
    from_shoes, from_hands = (
        read_logs(logs / f"{kind}_data.csv").shoes for kind in ("shoe", "hand")
    )
    assert len(from_hands.columns) > 12
    pd.testing.assert_frame_equal(from_hands, from_shoes[from_hands.columns])
    assert len(read_logs(logs, logs / "shoe_data.csv").shoes) == 600


@pytest.mark.slow
def test_a_planted_shuffle_effect_is_found_and_none_where_there_is_none(shoes, tmp_path):
    shoes["shuffle_method"] = ["one", "two", "three"] * 200
    fair = report_on(shoes, tmp_path)
    assert fair.figures["shuffles_differ"] is False
    assert 0.015 < fair.figures["detectable_difference"] < 0.035

    rigged = (shoes["shuffle_method"] == "two") * 2
    planted = report_on(
        shoes.assign(
            player_win=shoes["player_win"] + rigged, player_loss=shoes["player_loss"] - rigged
        ),
        tmp_path,
    )
    assert planted.figures["shuffles_differ"]
    assert all("two" in sentence for sentence in planted.sections[1].sentences[:-1])


def test_the_regression_recovers_a_planted_slope_and_no_other(shoes, tmp_path):
    noise = shoes["push"].sample(frac=1, random_state=0).to_numpy()
    lost = 60 - 3 * shoes["player_bj"] - noise
    planted = shoes.assign(total_hands=100, push=0, player_loss=lost, player_win=100 - lost)
    for name, (slope, margin) in report_on(planted, tmp_path).figures["slopes_and_margins"].items():
        assert abs(slope - 0.03 * (name == "player_bj")) < 1.8 * margin  # 3.5 standard errors


@pytest.mark.slow
def test_models_gain_nothing_from_shuffled_outcomes(logs, tmp_path):
    hands = pd.read_csv(logs / "hand_data.csv", dtype=str)
    hands["outcome"] = hands["outcome"].sample(frac=1, random_state=0).to_numpy()
    accuracy = report_on(hands, tmp_path).figures["accuracy"]
    assert accuracy["logistic"] < accuracy["majority"] + 3 * 0.006  # three standard errors


def shouting(frame):
    return (
        frame.replace({"True": "TRUE", "False": "FALSE"})
        .rename(columns=str.upper)
        .to_csv(index=False)
    )


SAVED_AGAIN = {
    "semicolons and decimal commas": lambda f: f.replace(r"\.", ",", regex=True).to_csv(
        sep=";", index=False
    ),
    "quoted decimal commas": lambda f: f.replace(r"\.", ",", regex=True).to_csv(index=False),
    "tabs": lambda f: f.to_csv(sep="\t", index=False, lineterminator="\r\n"),
    "a title and empty rows": lambda f: (
        "My study, day 1\n\n" + f.to_csv(index=False).replace("\n1", "\n,,,\n\n1") + "The end\n"
    ),
    "capitals": shouting,
    "a row of totals": lambda f: f.to_csv(index=False) + "Total" + ",9" * (f.shape[1] - 1),
    "other columns": lambda f: f[f.columns[::-1]].assign(note="a, b").to_csv(),
    "a repeated header": lambda f: f[:9].to_csv(index=False) + "\ufeff" + f[9:].to_csv(index=False),
}


@pytest.mark.slow
@pytest.mark.parametrize("way", SAVED_AGAIN)
@pytest.mark.parametrize(("kind", "encoding"), [("hand", "utf-16"), ("shoe", "utf-8-sig")])
def test_logs_as_spreadsheets_save_them(logs, tmp_path, way, kind, encoding):
    clean = logs / f"{kind}_data.csv"
    text = SAVED_AGAIN[way](pd.read_csv(clean, dtype=str, keep_default_na=False))
    (tmp_path / "log.csv").write_bytes(text.encode(encoding))
    pd.testing.assert_frame_equal(
        read_logs(tmp_path / "log.csv").shoes, shoes_in(clean), check_like=True
    )


@pytest.mark.slow
@pytest.mark.parametrize("order", ["outcome", "dealer_up", "index", "dealer_bj"])
def test_a_sorted_log_is_not_cut_into_invented_shoes(logs, tmp_path, order):
    hands = pd.read_csv(logs / "hand_data.csv").sort_values(order, kind="stable")
    hands.to_csv(tmp_path / "numbered.csv", index=False)
    numbered = read_logs(tmp_path / "numbered.csv")
    pd.testing.assert_frame_equal(numbered.shoes, shoes_in(logs / "hand_data.csv"))
    figures = report_on(hands.drop(columns="shoe"), tmp_path).figures
    assert (figures["shoes"], figures["hands"]) == (None, len(hands))
    assert figures["win_pct"] == pytest.approx((hands["outcome"] == "win").mean())


@pytest.mark.slow
def test_a_few_deleted_rows_leave_the_shoes_known(logs, tmp_path):
    hands = pd.read_csv(logs / "hand_data.csv").drop(index=[5, 900], columns="shoe")
    assert report_on(hands, tmp_path).figures["shoes"] == 600


def test_a_log_with_only_the_common_columns(tmp_path):
    (tmp_path / "hands.csv").write_text(
        ",dealer_up,player,move,outcome,is_split,orig_hand\n"
        '0,A,"[7, 17]",double,win,False,0\n'
        '1,6,11,hit,push,True,"[8, 8]"\n0,10,"ace, ace",,loss,False,0\n'
    )
    figures = analyze(tmp_path).figures
    assert (figures["shoes"], figures["hands"], figures["win_push_pct"]) == (2, 3, 0.5)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("20,20,5,45,1\n20,x,5,45,1", "row 3, column player_loss"),
        ("20,20,5,45,1\n20,20", "row 3, column push: the cell is empty"),
        ("20,20,5,44,1", "row 2: wins, losses and pushes"),
        ("20,20,5,45,1,5", "more cells"),
        ('20,20,5,45,"1,500"', "ambiguous"),
        ('20,20,5,45,"(1,500)"', "ambiguous"),
        ("20,20,5,45,1.125", "ambiguous"),
        ('20,20,5,45,"1,234,5"', "column net"),
        ("20,20,5,45,1\nplayer_win,push,player_loss,total_hands,net", "other columns"),
        ('20,20,5,45,"1\n20,20,5,45,1"', "row 2: a stray quote"),
        ("20,20,5,45,1\n400,400,100,900,1", "row 3: no shoe holds"),
        ("", "no rows"),
    ],
)
def test_faulty_logs_are_refused_by_place(tmp_path, rows, message):
    (tmp_path / "log.csv").write_text(f"player_win,player_loss,push,total_hands,net\n{rows}\n")
    with pytest.raises(FileError, match=message):
        read_logs(tmp_path / "log.csv")


@pytest.mark.parametrize(
    ("written", "net"),
    [
        ("-0.500", -0.5),
        ("0,500", 0.5),
        ("1234.500", 1234.5),
        ("1,234.500", 1234.5),
        ("-1.234,5", -1234.5),
        ("1 234 000", 1234000),
        ("(1,234)", -1234),
        ("2,5-", -2.5),
        ("-$1,234.50", -1234.5),
        ("($15.00)", -15),
        ("-15,00 €", -15),
    ],
)
def test_money_as_spreadsheets_format_it(tmp_path, written, net):
    (tmp_path / "log.csv").write_text(f'player_win,player_loss,push,net\n20,20,5,"{written}"\n')
    assert read_logs(tmp_path / "log.csv").shoes["net"].tolist() == [net]


def test_an_outcome_is_read_by_its_sign_whatever_its_decimals(tmp_path):
    rows = "dealer_up,player,reward\n6,20,1.000\n7,16,-1.000\n8,18,0.000\n9,11,1.125\n"
    (tmp_path / "log.csv").write_text(rows)
    outcomes = read_logs(tmp_path / "log.csv").hands["outcome"]
    assert outcomes.tolist() == ["win", "loss", "push", "win"]


def test_text_from_a_log_stays_text(shoes, bj, tmp_path):
    shoes["shuffle_method"] = ["<script>alert(1)</script>", "$\\frac$ \x1b[2J"] * 300
    shoes.to_csv("<img>.csv")
    printed = bj("analyze <img>.csv").out
    page = (tmp_path / "report.html").read_text()
    assert "&lt;script&gt;" in page
    assert ("<script" in page, "<img>" in page, "\x1b" in printed) == (False, False, False)


@pytest.mark.slow
def test_tiny_logs_get_a_report(bj):
    for shoes in (1, 2, 5):
        simulate(
            load_agent("basic"),
            Rules(penetration=0),
            shoes=shoes,
            seed=1,
            log=LogWriter(f"logs{shoes}"),
        )
        assert bj(f"analyze logs{shoes} --json --force").json["shoes"] == shoes
