"""Writes the generated workloads into scenarios/generated: python -m tools.workloads.

A *unit* is one volume with its jobs. The units cover each pair of `FACTORS` that can go together, and are packed into a
few clusters. The model in `scenario/owed` says what each step must lead to.
"""
