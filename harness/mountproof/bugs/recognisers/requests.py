"""Bugs by which a request to the servers is refused wrongly, or loses something on its way to the plugin."""

from collections.abc import Iterator

from mountproof.bugs.cause import Cause, recognises
from mountproof.bugs.place import Place
from mountproof.history.calls import Call
from mountproof.history.views import MountSpec, VolumeSpec
from mountproof.scenario import rules
from mountproof.scenario.fields import short_name, split_name
from mountproof.scenario.owed.calls import FOR_A_JOB
from mountproof.scenario.request_effects import DELETE
from mountproof.scenario.vocabulary import ATTACH, DETACH


def _spec_at(place: Place, time: float) -> VolumeSpec:
    specs = [spec for submitted, spec in place.past.specs.get(place.volume, ()) if submitted <= time]
    return specs[-1] if specs else VolumeSpec()


@recognises("20530")
def _name_lacks_the_namespace(place: Place) -> Iterator[Cause]:
    moment, name = place.finding.moment, _spec_at(place, place.finding.time).name
    creates = [call for call in place.past.calls[""] if call.rpc == "CreateVolume" and call.request.get("name") == name]
    for other, external_id in moment.external_ids.items():
        is_apart = split_name(other)[0] != split_name(place.volume)[0]
        has_the_name = any(spec.name == name for _, spec in place.past.specs.get(other, ()))
        if is_apart and has_the_name and external_id == moment.external_ids.get(place.volume) and len(creates) > 1:
            evidence = [
                f"{short_name(other)} and {place.name} were both created with the name {name}",
                f"CreateVolume got that name twice, with no namespace, and the plugin answered {external_id} both "
                "times",
            ]
            yield Cause(creates[1].began, evidence, is_the_finding=True)


@recognises("24922")
def _update_erases_the_context(place: Place) -> Iterator[Cause]:
    for time, spec in place.past.specs.get(place.volume, [])[1:]:
        wrong = place.finding.violation
        if not spec.context and wrong.rule is rules.RECORD_WRONG and " the Context {}, " in wrong.message:
            evidence = [f"{place.name} was registered again with no context", "the API then gave it none"]
            yield Cause(time, evidence, is_the_finding=True)
        calls = [each for each in place.calls_anywhere(*FOR_A_JOB, "ValidateVolumeCapabilities") if each.began > time]
        later = [each for each in calls if each.rpc in FOR_A_JOB]
        if not spec.context and calls and not any(each.request.get("volume_context") for each in later):
            evidence = [
                f"{place.name} was registered again with no context",
                f"no later call has its context, from {calls[0].rpc} on",
            ]
            lacking = [each for each in calls if not each.request.get("volume_context")]
            yield Cause(time, evidence, calls=lacking, lost="volume_context")


def _is_redacted(call: Call) -> bool:
    return "[REDACTED]" in call.request.get("volume_capability", {}).get("mount", {}).get("mount_flags", ())


@recognises("26766")
def _event_stream_redacts_the_record(place: Place) -> Iterator[Cause]:
    """The record itself has lost them, so every call lacks them from then on, and not just one kind of call."""
    wiped: list[Call] = []
    for call in reversed(place.calls_anywhere(*FOR_A_JOB)):
        spec = _spec_at(place, call.began)
        if not ((spec.secret_tags and not call.secret_tags) or (spec.mount_options.flags and _is_redacted(call))):
            break
        wiped.insert(0, call)
    if len({call.rpc for call in wiped}) > 1 or any(map(_is_redacted, wiped)):
        evidence = [
            f"{place.name} was registered with secrets or mount flags",
            f"every call for a job lacks them as the event stream would, from {wiped[0].rpc} on",
        ]
        later = [each for each in place.calls_anywhere() if each.began >= wiped[0].began and each.rpc != DETACH]
        yield Cause(wiped[0].began, evidence, calls=later, lost="secrets")


@recognises("detach-without-secrets")
def _client_drops_the_secrets_of_a_detach(place: Place) -> Iterator[Cause]:
    for call in place.calls(DETACH):
        if not call.secret_tags and _spec_at(place, call.began).secret_tags:
            evidence = [f"{place.name} has secrets", f"ControllerUnpublishVolume for {place.node} had none at all"]
            yield Cause(call.began, evidence, calls=[call], lost="secrets")


@recognises("read-only-without-capability")
def _server_ignores_the_capability(place: Place) -> Iterator[Cause]:
    for call in place.calls(ATTACH) if not place.state.scenario.plugin.read_only_attach else ():
        if call.request.get("readonly"):
            evidence = [
                "the plugin does not have PUBLISH_READONLY",
                f"ControllerPublishVolume of {place.name} asked for a read-only attachment all the same",
            ]
            yield Cause(call.began, evidence, calls=[call])


@recognises("delete-before-claim-check")
def _storage_is_deleted_under_a_claim(place: Place) -> Iterator[Cause]:
    for call in place.calls_anywhere("DeleteVolume"):
        if place.claims(place.past.before(call.began)) and place.steps(DELETE, before=call.began):
            evidence = [
                f"{place.name} had a claim when it was to be deleted",
                f"the server sent DeleteVolume all the same, and the plugin answered {call.code}",
            ]
            harmed = frozenset(each for alloc in place.allocs_anywhere for each in place.things_of(alloc))
            yield Cause(call.began, evidence, calls=[call], harmed=harmed if call.code == "OK" else frozenset())


@recognises("18234")
def _delete_expects_a_controller(place: Place) -> Iterator[Cause]:
    panic = place.finding.violation
    if panic.node in place.servers and "nil pointer" in panic.message:
        for time, step in place.steps(DELETE):
            if not place.past.before(time).nomad.controllers:
                evidence = [
                    f"`{step.describe()}` came while the plugin had no controller",
                    f"{panic.node} then panicked on a nil pointer",
                ]
                yield Cause(time, evidence, is_the_finding=True)


def _was_refused(place: Place, words: str) -> bool:
    return place.finding.rule.id == rules.EXPECTED_REFUSAL.id and words in place.finding.violation.message


@recognises("absent-mount-options")
def _absent_options_count_as_changed(place: Place) -> Iterator[Cause]:
    specs = [spec for time, spec in place.past.specs.get(place.volume, ()) if time <= place.finding.time]
    has_none = bool(specs) and all(spec.mount_options == MountSpec() for spec in specs)
    if has_none and _was_refused(place, "can not update mount options") and place.claims(place.finding.moment):
        evidence = [
            f"{place.name} was in use, and has never had `mount_options`",
            "an update without them was refused for changing them",
        ]
        yield Cause(place.finding.time, evidence, is_the_finding=True)


@recognises("17996")
def _ineligible_controller_is_not_asked(place: Place) -> Iterator[Cause]:
    view = place.finding.moment.nomad
    nodes = [node for node, each in view.controllers.items() if each.healthy and view.nodes[node].status == "ready"]
    if nodes and not any(view.nodes[node].eligible for node in nodes) and _was_refused(place, "failed to find clients"):
        evidence = [
            f"the controller was healthy on {' and '.join(nodes)}, which was not eligible",
            "the server found no client to send the request to",
        ]
        yield Cause(place.finding.time, evidence, is_the_finding=True)


@recognises("unhealthy-controller-decides")
def _any_controller_speaks_for_the_plugin(place: Place) -> Iterator[Cause]:
    controllers = place.finding.moment.nomad.controllers
    unhealthy = [node for node, each in controllers.items() if not each.healthy]
    if 0 < len(unhealthy) < len(controllers) and _was_refused(place, "plugin does not support"):
        evidence = [
            f"the controller on {' and '.join(unhealthy)} was unhealthy, and another was healthy",
            "the server refused the request as one that the plugin does not support",
        ]
        yield Cause(place.finding.time, evidence, is_the_finding=True)
