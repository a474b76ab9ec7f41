"""`mountproof logs`"""

import re
import time
from collections.abc import Mapping

import click

from mountproof.cli.attached import cluster_option
from mountproof.report.text import printable

_POLL = 0.3


def merged(logs: Mapping[str, str]) -> list[str]:
    """Merge logs by time, and put the log's name before each line.

    A line with no time stays after the line before it.
    """
    rows, width = [], max(map(len, logs))
    for name, text in logs.items():
        moment = ""
        for line in text.split("\n")[:-1]:
            if match := re.match(r"\s*(\d{4}-\d\d-\d\dT[\d:.]+)", line):
                moment = match[1]
            rows.append((moment, f"{name:<{width}}  {line}" if len(logs) > 1 else line))
    if len(logs) > 1:
        rows.sort(key=lambda row: row[0])
    return [line for _, line in rows]


@click.command("logs", short_help="Print the logs of a cluster that is up.")
@click.argument("nodes", nargs=-1, metavar="[NODE]...")
@click.option("--follow", "-f", is_flag=True, help="Keep printing new lines as they are written.")
@cluster_option
def command(nodes: tuple[str, ...], follow: bool, cluster: str | None) -> None:
    """Print the agents' logs, merged by time. Give `plugin` as a NODE for the plugin's journal of calls."""
    from mountproof.live.channel import call
    from mountproof.live.registry import find

    registered, offsets = find(cluster), dict.fromkeys(nodes, 0)
    while True:
        found = call(registered, "logs", offsets=offsets)
        offsets = {name: offset for name, (_, offset) in found.items()}
        if lines := merged({name: text for name, (text, _) in found.items()}):
            click.echo(printable("\n".join(lines)))
        if not follow:
            return
        time.sleep(_POLL)
