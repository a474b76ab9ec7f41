"""A plan, for a person to read."""

from mountproof.plan.model import Plan, PlannedStep


def _why_dropped(planned: PlannedStep) -> str:
    step = planned.step
    conditions = {"only when": step.when, "not when": step.unless}
    return ", and ".join(f"{label} {each.describe()}" for label, each in conditions.items() if each)


def format_plan(plan: Plan) -> str:
    lines = [f"{plan.scenario.name}  {plan.describe_versions()}" + (f", {plan.point.text}" if plan.point else "")]
    phase = None
    for planned in plan.listing:
        if planned.phase != phase and (plan.order or planned.phase == "teardown"):
            phase = planned.phase
            lines.append(f"  {phase}:")
        text = plan.describe(planned) + (f"  [{planned.step.id}]" if planned.step.id else "")
        if planned.number is None:
            lines.append(f"    -  {text}  (dropped: {_why_dropped(planned)})")
        else:
            lines.append(f"{planned.number:>5}  {text}")
    return "\n".join(lines) + "\n"
