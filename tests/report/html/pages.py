"""Makes the page of some built cases."""

from datetime import UTC, datetime

from mountproof.qualify.model import read_qualification
from mountproof.report.html import write_html
from mountproof.results.run import Results
from tests.histories import History
from tests.report.made_up import NEW, OLD

PHONE = 390
ORDERS = ("client-first", "server-first")


def page(folder, *cases, **fields):
    write_html(folder, Results(cases=cases, **fields), read_qualification(folder))
    return (folder / "report.html").read_text(encoding="utf-8")


def saved(folder, history, name="example/case"):
    history.save(folder / name)
    return history.result(name)


def log(folder, *lines):
    """Each line is a time and a text."""
    (folder / "logs").mkdir(parents=True)
    stamped = [f"    {datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%S.%f}Z {text}\n" for time, text in lines]
    (folder / "logs/client-1.log").write_text("".join(stamped), encoding="utf-8")


def texts(tab, query):
    return [" ".join(text.split()) for text in tab.locator(f"{query} >> visible=true").all_inner_texts()]


def both_orders(folder, *, leaks=None):
    results = []
    for order in ORDERS:
        history = History("steps: [run: web]\nupgraded: [stop: web]", versions=(OLD, NEW), order=order).play(3)
        history.begin().stop("web", unstage=order != leaks)
        results.append(saved(folder, history.settle().finish(), f"example/{order}"))
    return results
