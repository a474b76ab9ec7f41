"""The pytest plugin. pytest loads this module in every project, so the module only declares the options, and imports
the rest of the plugin when a project uses one of them.
"""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("mountproof").addoption(
        "--mountproof",
        action="append",
        default=[],
        metavar="FLAGS",
        help='Pass these flags of `mountproof run`, as in --mountproof="--from 1.7.7 --to 1.9.7".',
    )
    parser.addini("mountproof", "Pass these flags of `mountproof run`. The flags in --mountproof override them.")
    parser.addini("mountproof_scenarios", "Collect the YAML files in these folders as scenarios.", type="paths")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("mountproof") or config.getini("mountproof") or config.getini("mountproof_scenarios"):
        from mountproof.pytest_plugin.hooks import activate

        activate(config)
