#!/usr/bin/env bash
# one_node_slurm.sh COMMAND...   runs a command beside a private Slurm on this machine's loopback
# It needs Debian's slurm-wlm and munge. The daemons run as you, and end with the command.
set -euo pipefail
export PATH=$PATH:/usr/sbin
for program in munged slurmctld slurmd; do
    command -v $program >/dev/null || {
        echo "$program is missing. Install it: apt-get install slurm-wlm munge" >&2
        exit 1
    }
done

directory=$(mktemp -d)
daemons=()
finish() {
    timeout 5 scancel --me 2>/dev/null || true
    kill "${daemons[@]}" 2>/dev/null || true
    wait
    rm -rf "$directory"
}
trap finish EXIT
export SLURM_CONF=$directory/slurm.conf

# Snakemake clears SLURM_* variables inside jobs, so each client gets a wrapper that sets this one.
mkdir "$directory/bin"
for client in sbatch scancel scontrol sinfo squeue srun; do
    printf '#!/usr/bin/env bash\nSLURM_CONF=%q exec %q "$@"\n' "$SLURM_CONF" \
        "$(command -v $client)" >"$directory/bin/$client"
    chmod +x "$directory/bin/$client"
done
PATH=$directory/bin:$PATH

core_count=$(env -u OMP_NUM_THREADS nproc) # nproc would obey that variable.
read -r controller_port node_port < <(python3 -c '
import socket
print(*(s.getsockname()[1] for s in [socket.create_server(("127.0.0.1", 0)) for _ in "ab"]))')
cat >"$SLURM_CONF" <<END
ClusterName=speakrate
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$controller_port
SlurmdPort=$node_port
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$directory/munge.socket
StateSaveLocation=$directory/state
SlurmdSpoolDir=$directory/spool
SlurmctldPidFile=$directory/slurmctld.pid
SlurmdPidFile=$directory/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$core_count RealMemory=${SLURM_NODE_MEGABYTES:-64000}
PartitionName=cpu Nodes=localhost Default=YES
END

mungekey --create --keyfile "$directory/munge.key"
munged --foreground --force --key-file "$directory/munge.key" --socket "$directory/munge.socket" \
    --pid-file "$directory/munged.pid" --seed-file "$directory/munged.seed" \
    &>"$directory/munged.log" &
daemons+=($!)
slurmctld -D &>"$directory/slurmctld.log" &
daemons+=($!)
slurmd -D -N localhost &>"$directory/slurmd.log" &
daemons+=($!)

deadline=$((SECONDS + 60))
until [[ $(sinfo --noheader --format %T 2>/dev/null) == idle ]]; do
    if ((SECONDS > deadline)); then
        tail -n 20 "$directory"/*.log >&2
        echo "Slurm did not start; its logs are above." >&2
        exit 1
    fi
    sleep 0.3
done
"$@"
