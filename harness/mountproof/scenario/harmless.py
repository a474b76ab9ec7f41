"""The mount flags and agent settings that are known to hold no secret. Any other value may be one."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from mountproof.scenario.agent_settings import Setting

STAND_IN = "redacted"

_SWITCHES = (
    "ro rw defaults bind rbind sync async dirsync _netdev nofail auto atime diratime relatime strictatime lazytime dev "
    "suid exec user users acl user_xattr discard barrier uuid quota usrquota grpquota prjquota pquota inode64 ssd "
    "hard soft intr lock tcp udp ac cto resvport sharecache rdirplus fsc brl perm serverino mfsymlinks seal sharesock "
    "guest unix forceuid forcegid allow_other default_permissions"
)
"""Each of these is also harmless with `no` before it."""
_NUMBERS = (
    "vers nfsvers minorversion port rsize wsize timeo retrans retry nconnect actimeo acregmin acregmax acdirmin "
    "acdirmax uid gid umask file_mode dir_mode mode commit"
)
_CHOICES = (
    "proto=(tcp|udp|rdma)6?|sec=(sys|none|krb5[ip]?|ntlm(ssp|v2)?i?)|cache=(none|strict|loose)|iocharset=utf8"
    "|data=(ordered|journal|writeback)|errors=(continue|remount-ro|panic)|local_lock=(all|flock|posix|none)"
    r"|lookupcache=(all|none|pos|positive)|compress(-force)?=(zlib|lzo|zstd)(:\d+)?"
)
_HARMLESS_FLAG = re.compile(
    rf"(no)?({'|'.join(_SWITCHES.split())})|({'|'.join(_NUMBERS.split())})=[\d.]{{1,10}}|{_CHOICES}"
    rf"|(\w+=)?<?{STAND_IN}(-\d+)?>?|\[REDACTED\]|"
)
_FLAG_NAME = re.compile(r"(user(name)?|pass(word)?|dom(ain)?|cred(entials)?|secret|name|addr|context|label)=")

_SAFE_SETTINGS = (
    "region datacenter log_level client.node_pool client.node_class client.bridge_network_* "
    "client.template.function_*list client.artifact.*_size client.artifact.*_limit client.options.user.* "
    "server.enabled_schedulers "
    "server.default_scheduler_config.* server.raft_logstore.backend plugin.*.config.allow_caps "
    "plugin.*.config.allow_runtimes plugin.*.config.allowed_modes.* plugin.*.config.default_*_mode "
    "plugin.*.config.denied_host_?ids plugin.*.config.volumes.selinuxlabel"
)
SAFE_SETTINGS = tuple(_SAFE_SETTINGS.split())
_SWITCH = re.compile(rf"true|false|[01]|{STAND_IN}", re.IGNORECASE)
_AMOUNT = re.compile(r"-?[\d.]{1,10}|(\d[\d.]{0,5}(ns|us|ms|s|m|h)){1,3}")


def secret_parts(flag: str) -> Iterator[tuple[str, str]]:
    """Yield the name and the value of each option in a mount flag that may be secret.

    A name is told apart only if it is a usual one, since a password may have a comma and an equals sign in it.
    """
    for option in flag.split(","):
        if not _HARMLESS_FLAG.fullmatch(option):
            name = found[0] if (found := _FLAG_NAME.match(option)) else ""
            yield name, option.removeprefix(name)


def flag_stand_in(flag: str) -> str:
    return ",".join(next((name + STAND_IN for name, _ in secret_parts(each)), each) for each in flag.split(","))


def is_harmless(path: str, setting: Setting) -> bool:
    """A number or a duration is harmless where Nomad gives its key a meaning, and may be a PIN anywhere else."""
    return any(fnmatchcase(path, each) for each in SAFE_SETTINGS) or all(
        _SWITCH.fullmatch(each) or (_AMOUNT.fullmatch(each) and not setting.is_free_form) for each in setting.values
    )
