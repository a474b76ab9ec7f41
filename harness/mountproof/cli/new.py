"""`mountproof new`"""

import shlex
from pathlib import Path

import click

from mountproof.cli.schema import schema_text
from mountproof.errors import BadInput
from mountproof.report.text import printable

SCHEMA = "mountproof.schema.json"

STARTER = f"""\
# yaml-language-server: $schema={SCHEMA}
description: A job keeps its volume through an upgrade, and releases it afterwards.

cluster:
  servers: 1                   # server-1, ...
  clients: 1                   # client-1, ...
  # acl: true
  # config:                    # HCL that is laid over each agent's configuration
  #   client: |
  #     client {{ node_class = "storage" }}

plugin:
  layout: monolith             # or split, or node-only; its ID is `fake`

distinct_values: true          # give each volume values of its own, which must all reach the plugin
volumes:                       # ID or NAMESPACE/ID; made before the first step
  data: {{access: single-node-writer}}
  # db: {{file: db.volume.hcl}}  # your own specification

jobs:
  web: {{volumes: [data]}}
  # db: {{file: db.nomad.hcl}}

# After every step, the standing checks verify the mounts, the claims, the data and the calls to the plugin.
steps:                         # on the old build
  - run: web
  - expect_claims: {{data: 1}}

# For a scenario on one build, delete `mixed` and `upgraded`.
mixed:                         # when one role is upgraded and the other is not
  - stop: web
  - run: web

upgraded:                      # when both roles are upgraded
  - stop: web
    id: last-stop              # for `mountproof up --until`, and for `at` in known_bugs
  - expect_mounts: {{client-1: []}}
  - expect_claims: {{data: 0}}

teardown: true                 # stop whatever still runs, and judge that no mount, attachment or claim is left
"""


@click.command("new", short_help="Write a scenario to start from.")
@click.argument("file", default="scenario.yaml")
def command(file: str) -> None:
    """Write a commented scenario to FILE, and write the JSON Schema for editors beside it.

    No file is overwritten. FILE is scenario.yaml by default.
    """
    from mountproof.scenario.document import Document
    from mountproof.scenario.load import SUFFIXES, scenario_from

    path = Path(file if Path(file).suffix.lower() in SUFFIXES else f"{file}.yaml")
    if not file or file.endswith("/") or Path(file).is_dir():
        raise BadInput(f"{file!r} names no file; try {Path(file, 'scenario.yaml')}")
    scenario_from(Document(STARTER, str(path)), name=path.stem)  # The file's name becomes the scenario's.
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _create(path, STARTER)
        if not path.with_name(SCHEMA).exists():
            _create(path.with_name(SCHEMA), schema_text())
    except FileExistsError as error:
        raise BadInput(f"{error.filename}: this exists already; choose another name") from None
    except OSError as error:
        raise BadInput(f"{error.filename or path}: can't be written: {error.strerror}") from None
    click.echo(printable(f"wrote {path}\nnext: mountproof run {shlex.quote(str(path))} --from 1.9.7 --to 1.11.3"))


def _create(path: Path, text: str) -> None:
    with path.open("x", encoding="utf-8") as file:
        file.write(text)
