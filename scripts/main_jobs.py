"""The main jobs, as check-install and check-windows run them in an install that has no IPOPT."""

import json
import sys
import tempfile
import threading
import urllib.request
from importlib.util import find_spec
from pathlib import Path

import evenhand as eh
from evenhand.app.server import listening

assert Path(eh.__file__).is_relative_to(sys.prefix)
assert find_spec("cyipopt") is None

for modeler in ("cvxpy", "pyomo"):
    assert abs(eh.nash(eh.example("pokemon"), modeler=modeler).value - 1.0449861774) < 1e-10

for game, handicap in [
    ("pokemon-dual", "multiplicative"),
    ("wh40k-7", "multiplicative"),
    ("ssf2t", "logistic"),
    ("ssf2t", "additive"),
    ("hazard-units", "lanchester"),
    ("hazard-units", "hazard"),
    ("wh40k-8", eh.OneParameter(lambda a, d: a * d, ratio=True)),
]:
    result = eh.balance(eh.example(game), handicap)
    assert result.status == "balanced"
    print(f"{game}, {result.handicap}: {result.status} by {result.solver}")

assert eh.nash(eh.example("ssf2t"), ranges=True, maxent=True).unique
assert abs(eh.solve_duel(eh.example("street-fight"), (6, 6)).value - 0.5) < 1e-9
assert [run.status for run in eh.compare("ssf2t", solvers=["newton", "ipopt"]).runs] == [
    "balanced",
    "missing",
]

# The page's template must be in the wheel, and the reports need no extra.
with tempfile.TemporaryDirectory() as folder:
    result = eh.balance(eh.example("hazard-units"))
    for name in ("report.html", "chart.png", "book.xlsx"):
        eh.write_result(result, Path(folder, name))
    assert eh.read_game(Path(folder, "book.xlsx")).payoffs.tolist() == result.payoffs.tolist()

# The page's files must be in the wheel too, and its worker process must start and answer.
with listening(None, 0, {}) as server:
    threading.Thread(target=server.http.serve_forever, daemon=True).start()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    root = server.address.replace("?token=", "")

    def post(path: str, body: object = None) -> dict:
        sent = json.dumps(body).encode()
        headers = {"Content-Type": "application/json"}
        with opener.open(urllib.request.Request(f"{root}/{path}", sent, headers)) as response:
            return json.load(response)

    with opener.open(server.address) as page, opener.open(f"{root}/static/main.js") as script:
        assert b"main.js" in page.read()
        assert script.headers.get_content_type() == "text/javascript"
    form = {"game": [[post("examples/ssf2t")["file"]]]}
    asked = {"turn": 1, "request": {"task": "answer", "job": "balance", "form": form}}
    while "progress" in (reply := post("tabs/one/answer", asked)):
        pass
    assert reply["value"]["advice"][0][0].startswith("Nerf Dhalsim")
    server.http.shutdown()
