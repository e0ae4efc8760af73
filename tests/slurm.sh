#!/bin/sh
# Judges the example as a job array of four on a Slurm of its own, and compares the merge with one run.
# It needs root, and Debian's slurmctld, slurmd and slurm-client. The daemons listen on the loopback address only.
set -eu
cd "$(dirname "$0")/.."
checkout=$PWD
for tool in slurmctld slurmd sbatch; do
  command -v "$tool" >/dev/null || { echo "Install Slurm: apt install slurmctld slurmd slurm-client" >&2; exit 1; }
done
tests/tools/python.sh
tests/tools/typescript.sh
cargo build --locked

home=$(mktemp -d)
daemons=
# shellcheck disable=SC2086 # one word for each id
trap 'kill $daemons 2>/dev/null || true; wait; rm -rf "$home"' EXIT
mkdir "$home/state" "$home/spool" "$home/tmp"
cat >"$home/slurm.conf" <<END
ClusterName=polymut
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/pgid
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 State=UNKNOWN
PartitionName=all Nodes=localhost Default=YES State=UP
END
export SLURM_CONF="$home/slurm.conf" TMPDIR="$home/tmp" PATH="$checkout/target/debug:$PATH"
export VIRTUAL_ENV="$checkout/target/tools/venv"
slurmctld -D >"$home/slurmctld.log" 2>&1 &
daemons=$!
slurmd -D -N localhost >"$home/slurmd.log" 2>&1 &
daemons="$daemons $!"

cp -R fixtures/example "$home/example"
cd "$home/example"
rm -rf booking/node_modules
cp -R "$checkout/target/tools/vitest4/node_modules" booking
SHARDS=4 CPUS=1 "$checkout/recipes/slurm-array.sh"
grep 'judging' .polymut/shard-*.log
polymut run --no-cache --out .polymut/whole >/dev/null

python3 - .polymut/report.json .polymut/whole/report.json <<'END'
import json, sys

def detected(report):
    files = json.load(open(report))["files"].values()
    return {m["id"]: m["status"] in ("Killed", "Timeout") for file in files for m in file["mutants"]}

merged, whole = map(detected, sys.argv[1:])
assert merged == whole and any(whole.values()), "the merge and the one run differ"
print(f"The merge and the one run detect the same {sum(whole.values())} of {len(whole)} mutants.")
END
