"""The pytest plugin. pytest loads this module in every project, so it only declares the ways to ask for the rest."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("mountproof").addoption(
        "--mountproof",
        action="append",
        default=[],
        metavar="FLAGS",
        help='Flags of `mountproof run`, as in --mountproof="--from 1.7.7 --to 1.9.7".',
    )
    parser.addini("mountproof", "Flags of `mountproof run`. Those of --mountproof take their place.")
    parser.addini("mountproof_scenarios", "The folders whose YAML files are scenarios.", type="paths")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("mountproof") or config.getini("mountproof") or config.getini("mountproof_scenarios"):
        from mountproof.pytest_plugin.hooks import activate

        activate(config)
