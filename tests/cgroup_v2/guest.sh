#!/bin/sh
# Runs in the guest, as a systemd service. Its arguments are the time scale and the backends.
scale=$1
shift
export HOME=/root LANG=C.UTF-8 MOUNTPROOF_CACHE=/payload/cache
export PYTHONPATH=/payload/harness:/payload/fake_plugin:/payload/site-packages
results=/payload/results
mkdir "$results"

state() {
    find /sys/fs/cgroup /var/tmp -name '*mountproof*'
    pgrep -a nomad
    cat /sys/fs/cgroup/cpuset.cpus.effective
}

exec >/dev/console 2>&1
echo "$(uname -r): $(stat -fc %T /sys/fs/cgroup) with $(cat /sys/fs/cgroup/cgroup.controllers)"
stat -fc %T /sys/fs/cgroup >"$results/filesystem"
for backend; do
    if [ "$backend" = docker ]; then
        systemctl start docker
    fi
    mkdir "$results/$backend"
    state >"$results/$backend/before"
    python3 -m mountproof run staging-collision live-upgrade --from 1.7.7 --to 1.9.7 \
        --backend "$backend" --jobs 1 --time-scale "$scale" --out "$results/$backend/run" 2>&1 | cat # On a terminal it would animate.
    state >"$results/$backend/after"
done
dmesg >"$results/dmesg"
