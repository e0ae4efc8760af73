#!/bin/sh
# Run this at the root of a checkout that the nodes share. Its arguments go to `polymut merge`, as in `--break 80`.
set -eu
shards=${SHARDS:-4}

mkdir -p .polymut
rm -f .polymut/shard-*/report.json
# The merge names a shard that has failed. To repeat only the third, submit the same with `--array=3`.
sbatch --wait --array="1-$shards" --cpus-per-task="${CPUS:-8}" --output=.polymut/shard-%a.log \
  --wrap "polymut run --jobs \$SLURM_CPUS_PER_TASK --shard auto/$shards --out .polymut/shard-\$SLURM_ARRAY_TASK_ID" || true
polymut merge .polymut/shard-*/report.json -o .polymut/report.json "$@"
