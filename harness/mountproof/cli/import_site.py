"""`mountproof import`"""

import contextlib
import os
import shlex
import shutil
import sys
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mountproof.cli import options
from mountproof.errors import BadInput

if TYPE_CHECKING:
    from mountproof.cli.display import Display
    from mountproof.site.found import Found

_RECENT, _LAST_WITH_HCL_1 = "1.11.3", "1.7.7"
_MOST_SHOWN = 20


def _pairs(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in each for each in given):
        raise click.BadParameter("must be NAME=VALUE")
    return dict(each.split("=", 1) for each in given)


@click.command("import", short_help="Turn your own jobs, volumes and agent settings into scenarios.")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path), metavar="[PATH]...")
@click.option("--out", type=click.Path(path_type=Path), metavar="DIR", required=True, help="Write the site here.")
@click.option("--live", is_flag=True, help="Read the cluster at NOMAD_ADDR, with nothing but GET requests.")
@click.option("--nomad", metavar="BUILD", help=f"Parse the files with this build.  [default: {_RECENT}]")
@click.option(
    "--var", "variables", metavar="NAME=VALUE", multiple=True, callback=_pairs, help="Set a job variable. Repeatable."
)
@click.option("--var-file", "variable_files", type=options.FILE, multiple=True, help="Read job variables. Repeatable.")
@click.option("--force", is_flag=True, help="Overwrite the files of an earlier import that you have edited.")
@options.source_option
def command(
    paths: tuple[Path, ...],
    out: Path,
    live: bool,
    nomad: str | None,
    variables: dict[str, str],
    variable_files: tuple[Path, ...],
    force: bool,
    source: str,
) -> int:
    """Read job files, volume specifications and agent configuration, and write a profile and scenarios that rehearse
    them. Each PATH is a file or a folder.

    \b
      mountproof import jobs/ volumes/ /etc/nomad.d --out site
      mountproof import --live --out site
      mountproof qualify 1.11.3 --from 1.9.7 --site site

    The exit status is 2 if anything could not be imported. The rest is then written all the same.
    """
    from mountproof.cli.display import Display
    from mountproof.report.text import printable
    from mountproof.site.conversion import converted
    from mountproof.site.folder import CHANGES, NOT_IMPORTED, write_site
    from mountproof.site.found import Found

    if not paths and not live:
        raise click.UsageError("name the files or folders to import, or give --live")
    found, display = Found(variable_files=variable_files), Display()
    if paths:
        _read_files(paths, nomad, variables, variable_files, source, display, found)
    if live:
        from mountproof.site.api import SiteApi
        from mountproof.site.cluster import read_cluster

        with contextlib.closing(SiteApi(os.environ)) as api:
            read_cluster(api, found)
    site = converted(found, out)
    if not found.agents and not any(name.startswith("scenarios/") for name in site.files):
        display.show(_report({key: site.sections[key] for key in site.sections.keys() & {"Passed over"}}, _MOST_SHOWN))
        raise BadInput("\n".join([*found.errors, "nothing was imported: no job, volume or agent was found"]))
    report = "".join(f"{printable(line)}\n" for line in (*_report(site.sections), site.summary))
    write_site(out, site.files | {CHANGES: report}, site.workload, found, site.facts, force=force)
    shown = {heading: lines for heading, lines in site.sections.items() if heading != NOT_IMPORTED}
    display.show([*_report(shown, _MOST_SHOWN), f"{site.summary}; {out / CHANGES} lists every change"])
    display.show([f"next: mountproof qualify NEW --from {nomad or 'MINE'} --site {shlex.quote(str(out))}"])
    if found.errors:
        raise BadInput("\n".join(found.errors))
    return 0


def _report(sections: dict[str, list[str]], most: int | None = None) -> Iterator[str]:
    for heading, lines in sections.items():
        shown = lines[:most]
        yield from (f"{heading}:", *(f"  {line}" for line in shown))
        yield from [f"  and {len(lines) - len(shown)} more lines"] if len(shown) < len(lines) else []
        yield ""


def _read_files(
    paths: Sequence[Path],
    nomad: str | None,
    variables: dict[str, str],
    variable_files: Sequence[Path],
    source: str,
    display: "Display",
    found: "Found",
) -> None:
    from mountproof.releases import Releases
    from mountproof.site.files import read_files
    from mountproof.site.parser import Parser

    releases, one_at_a_time = Releases(source=source, progress=display.download), threading.Lock()

    def binary(spec: str) -> Path:
        """The releases that mountproof fetches run only on Linux."""
        if sys.platform == "linux":
            with one_at_a_time, display.downloads():
                return releases.resolve(spec).path
        if not (own := shutil.which(spec) or shutil.which("nomad")):
            raise BadInput("on this system, importing files needs `nomad` on the PATH, or its path in --nomad")
        return Path(own)

    parser = Parser(binary(nomad or _RECENT), lambda: binary(_LAST_WITH_HCL_1), variables, variable_files)
    read_files(paths, parser, found)
    for name in variables.keys() - parser.used_variables:
        display.note(f"warning: no job declares the variable `{name}`")
