"""Turns what was found of a site into the files of its rehearsal, and lists every change."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from mountproof.nomad.stand_in import type_of
from mountproof.plan.site_files import SiteFacts
from mountproof.plan.workload import Workload, uses_in, without_index
from mountproof.plural import counted
from mountproof.scenario.dump import scenario_text
from mountproof.scenario.fields import short_name, split_name
from mountproof.scenario.load import SITE_PROFILE
from mountproof.scenario.vocabulary import HostKind
from mountproof.site.folder import NOT_IMPORTED
from mountproof.site.found import Found, Item, listed
from mountproof.site.host_volumes import csi_names, dynamic_volumes, host_volume, requests_of
from mountproof.site.jobs import SiteJob, asks_of, keeps_data, reduced_job
from mountproof.site.local_data import local_data
from mountproof.site.names import unused
from mountproof.site.plugins import FoundPlugin, plugin_tasks, profile_lines, site_plugins
from mountproof.site.profile import site_profile
from mountproof.site.scenarios import has_stuck_canary, job_file, scenario_data
from mountproof.site.shapes import Rehearsal, rehearsals
from mountproof.site.volumes import SiteVolume, reduced_volume


@dataclass(frozen=True)
class Site:
    files: dict[str, str]
    """The text of each file, by its path in the site's folder."""
    sections: dict[str, list[str]]
    """The lines of the report, under their headings."""
    summary: str
    workload: Workload
    """What all the jobs do with their volumes, whether or not a scenario rehearses them."""
    facts: SiteFacts


def converted(found: Found, folder: Path = Path()) -> Site:
    """`folder` is where the site will be written."""
    passed_over, volumes = list(found.passed_over), dict[str, SiteVolume]()
    for volume in map(reduced_volume, found.volumes):
        if (first := volumes.setdefault(volume.name, volume)) is not volume:
            passed_over.append(f"{volume.origin}: {first.origin} has a volume of that name too")
    csi = csi_names(found)
    volumes |= dynamic_volumes(found, csi)
    jobs, taken, specified = [], set[str](), len(volumes)
    others = [item for item in found.jobs if not any(plugin_tasks(item.spec))]
    # Every rehearsal judges its tasks' own mounts, so jobs that have no others are needed only if no job has.
    is_plain = not volumes and not any(keeps_data(each) for item in others for each in listed(item.spec, "TaskGroups"))
    for item in found.jobs:
        groups = listed(item.spec, "TaskGroups")
        if any(plugin_tasks(item.spec)) and not any(type_of(each) == "csi" for each in requests_of(item.spec)):
            passed_over.append(
                f"{item.origin}: it is a CSI plugin, of which only the layout and the capabilities are kept"
            )
        elif any(map(keeps_data, groups)) or (is_plain and groups):
            jobs.append(reduced_job(item, volumes, taken, csi))
        else:
            passed_over.append(f"{item.origin}: it has no volume and no sticky disk")
    own = len(jobs)
    jobs += [_job_for(volume, volumes, taken) for volume in _unmounted(volumes, jobs)]
    _add_missing_volumes(jobs, volumes)
    plugins, profile = site_plugins(found, [each.plugin for each in volumes.values()]), site_profile(found.agents)
    of_csi = [each for each in volumes.values() if not each.host]
    for volume in of_csi if len(plugins) == 1 else ():  # One with no specification is of the only plugin.
        (volume.plugin,) = plugins
    makers = {name: each.host or plugins.get(each.plugin, FoundPlugin()) for name, each in volumes.items()}
    files, sections, names = dict(profile.files), dict[str, list[str]](), set[str]()
    chosen, stands_for = rehearsals(jobs, makers), {}
    for each in chosen:
        stem = "namespaces" if each.is_about_namespaces else short_name(each.jobs[0].name).replace("/", "-")
        name = unused(f"site-{stem}"[:90], names)
        data = scenario_data(each, volumes, plugins)
        files |= {f"scenarios/{name}.yaml": scenario_text(data)} | {
            job_file(job): job.block.text() for job in each.jobs
        }
        sections[f"Scenario {name}"] = list(_changes(each, volumes))
        stands_for[name] = () if each.is_about_namespaces else tuple(job.name for job in (*each.jobs, *each.alike))
    files[SITE_PROFILE] += "".join(f"{line}\n" for line in profile_lines(plugins))
    own_jobs = [item.origin for item in found.jobs if any(plugin_tasks(item.spec)) and os.path.isfile(item.origin)]  # noqa: PTH113
    if own_jobs:
        files[SITE_PROFILE] += _own_plugin_hint(own_jobs, folder)
    sections["Plugins"] = [f"{name}: {each.describe()}" for name, each in plugins.items()]
    if unknown := [short_name(each.name) for each in of_csi if not each.plugin]:
        sections["Plugins"].append(
            f"no file names the plugin of {', '.join(unknown)}, so it is assumed to stage and attach volumes; "
            "set `plugin.capabilities` in the profile if it does not"
        )
    sections |= {"Agent configuration": profile.changes, "Passed over": passed_over}
    sections["Settings that a later release has removed"] = [f"{each.place}: {each.text}" for each in found.removals]
    sections |= {"The token could not see": found.unseen, NOT_IMPORTED: found.errors}
    counts = (counted(own, "job"), counted(specified, "volume"), counted(len(found.agents), "agent configuration"))
    summary = f"{counts[0]}, {counts[1]} and {counts[2]} gave {counted(len(chosen), 'scenario')}"
    workload = Workload(
        uses=tuple(use for job in jobs for use in uses_in(job.name, job.block.text())),
        volumes={
            without_index(name): volume.facts.model_copy(update={"plugin": volume.plugin})
            for name, volume in volumes.items()
        },
    )
    facts = SiteFacts(
        stands_for=stands_for,
        local_data=tuple(each for item in others for each in local_data(item.spec)),
        assumed=tuple(name for name, each in plugins.items() if not each.source),
    )
    return Site(files, {heading: lines for heading, lines in sections.items() if lines}, summary, workload, facts)


def _own_plugin_hint(jobs: Sequence[str], folder: Path) -> str:
    """A real driver may reach real storage, and its jobs may hold secrets. So they are named, and left switched off."""
    lines = [
        "To run your own CSI driver in place of the fake plugin, uncomment the jobs of one plugin.",
        "plugin:",
        "  jobs:",
    ]
    lines += [f"    - {json.dumps(os.path.relpath(each, folder))}" for each in jobs]
    return "".join(["\n", *(f"# {line}\n" for line in lines)])


def _unmounted(volumes: Mapping[str, SiteVolume], jobs: Sequence[SiteJob]) -> list[SiteVolume]:
    """A `per_alloc` volume counts as mounted even if the allocation with its index was cut."""
    mounted = {ask.volume.partition("[")[0] for job in jobs for ask in job.asks}
    return [volume for name, volume in volumes.items() if name.partition("[")[0] not in mounted]


def _job_for(volume: SiteVolume, volumes: Mapping[str, SiteVolume], taken: set[str]) -> SiteJob:
    namespace, identifier = split_name(volume.name)
    access = next((mode for mode in volume.modes if "writer" in mode), None)
    group = {
        "Volumes": {"data": {"Type": "host" if volume.host else "csi", "Source": identifier, "AccessMode": access}},
        "Tasks": [{"VolumeMounts": [{"Volume": "data", "Destination": "/data"}]}],
    }
    spec = {"ID": f"use-{identifier.partition('[')[0]}", "Namespace": namespace, "TaskGroups": [group]}
    job = reduced_job(Item(volume.origin, spec), volumes, taken, ())
    job.changes = [f"it is made up, since no job mounts {short_name(volume.name)}"]
    return job


def _add_missing_volumes(jobs: Sequence[SiteJob], volumes: dict[str, SiteVolume]) -> None:
    for job, ask in asks_of(jobs):
        made = SiteVolume(ask.volume, job.origin, changes=["it has no specification, and is made as its jobs ask"])
        if ask.is_host:
            is_dynamic = ask.is_sticky or ask.access in ("single-node-single-writer", "single-node-multi-writer")
            kind: HostKind = "mkdir" if is_dynamic else "static"
            change = f"it has no specification, and is taken to be {'made by `mkdir`' if is_dynamic else 'static'}"
            made = host_volume(ask.volume, job.origin, kind, change)
            if is_dynamic and volumes.get(ask.volume, made).host == "static":
                del volumes[ask.volume]
        volume = volumes.setdefault(ask.volume, made)
        if volume.modes and ask.access not in volume.modes:
            volume.modes.append(ask.access)
            volume.changes.append(
                f"{short_name(job.name)} asks for {ask.access}, which its specification does not allow; "
                "it is changed to allow that too"
            )
        if volume.attachments and ask.attachment not in volume.attachments:
            volume.attachments.append(ask.attachment)
            volume.changes.append(
                f"{short_name(job.name)} asks for a {ask.attachment}, which its specification does not allow; "
                "it is changed to allow that"
            )


def _changes(rehearsal: Rehearsal, volumes: Mapping[str, SiteVolume]) -> Iterator[str]:
    for job in rehearsal.jobs:
        yield f"job {short_name(job.name)}, from {job.origin}"
        yield from (f"  {change}" for change in job.changes)
        if has_stuck_canary(job):
            yield "  its canary can never claim the volume that the old allocation holds, so no new version is promoted"
    for name in dict.fromkeys(ask.volume for job in rehearsal.jobs for ask in job.asks):
        yield f"volume {short_name(name)}, from {volumes[name].origin}"
        yield from (f"  {change}" for change in volumes[name].changes)
    if rehearsal.alike:
        names = ", ".join(short_name(job.name) for job in rehearsal.alike)
        yield f"it also stands for these jobs, which have the same shape: {names}"
