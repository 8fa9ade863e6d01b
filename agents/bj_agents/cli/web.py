"""`bj web`."""

import ipaddress
import sys
import threading
import webbrowser
from typing import Annotated, Any

import typer

from bj_agents.cli.options import (
    AllowCode,
    Changes,
    Fallback,
    Masked,
    PlanFile,
    Probabilities,
    RulesName,
    Seed,
    Text,
    Texts,
    flag,
    given_plan,
    listening_on,
    named_rules,
    option,
    whole_option,
)
from bj_agents.cli.output import remark
from bj_agents.cli.play import NoProgress
from bj_env.errors import InputError, require_extra
from bj_env.rules.cards import take_from_shoe

_GIL_TURN = 0.0005  # seconds. At Python's own 5 ms, a move would wait for each long request often


def web(
    agents: Annotated[
        Texts, typer.Argument(metavar="[AGENT]...", help="Your own, to watch, seat and rank.")
    ] = None,
    host: Annotated[
        str, option("--host", "ADDRESS", "0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    port: Annotated[int, whole_option("--port", "0 takes any that is free.", 0, 65535)] = 8000,
    stays_closed: Annotated[bool, flag("--no-open", "Only print the address.")] = False,
    plan_file: PlanFile = None,
    cards: Annotated[Text, option("--cards", "CARDS", "Deal these first in each game.")] = None,
    no_progress: NoProgress = False,
    rules_name: RulesName = None,
    changes: Changes = None,
    seed: Seed = None,
    allow_code: AllowCode = False,
    fallback: Fallback = False,
    masked: Masked = None,
    probabilities: Probabilities = None,
) -> None:
    """Play, practise and meet the agents in a browser.

    \b
    Examples:
      bj web
      bj web mine.py:MyAgent --plan trip.toml
    """
    require_extra("web", "starlette", "uvicorn", "psutil", "segno")
    plan = given_plan(plan_file, rules=rules_name, set=changes)
    rules = named_rules(rules_name, changes)
    take_from_shoe(cards or "", float("inf"))
    listener = listening_on(host, port)
    import uvicorn

    from bj_agents.loading import kind_of, load_agent
    from bj_agents.trainer.progress import Progress
    from bj_agents.web.app import Server
    from bj_agents.web.guard import new_token
    from bj_agents.web.owner import House
    from bj_agents.web.reach import Reach
    from bj_agents.web.roster import Roster

    loading: dict[str, Any] = {
        "allow_code_execution": allow_code,
        "fallback": fallback,
        "masked": masked,
        "probabilities": probabilities,
    }
    for spec in agents or ():
        if kind_of(spec) == "human":
            raise InputError("People need no name here: they open the page.")
        load_agent(spec, plan.rules if plan else rules, **loading)  # so that a fault shows now
    progress = Progress()
    house = House(
        rules=rules,
        plan=plan,
        roster=Roster(agents or [], loading),
        progress=progress if progress.is_on and not no_progress else None,
        folder=progress.path.parent,
        seed=seed,
        cards=cards,
    )
    bound, port = listener.getsockname()[:2]
    reach = Reach(ipaddress.ip_address(bound), port)
    token = new_token()
    server = Server(house, token, reach)
    link = f"{reach.own_address}?token={token}"
    print(link, flush=True)
    remark("open that link. It is the key to this table, so keep it to yourself. Ctrl-C stops.")
    sys.setswitchinterval(_GIL_TURN)
    threading.Thread(target=server.prepare, daemon=True).start()
    if not stays_closed:
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
    config = uvicorn.Config(
        server.app, log_level="warning", ws="none", proxy_headers=False, timeout_graceful_shutdown=1
    )
    uvicorn.Server(config).run([listener])
