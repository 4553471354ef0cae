#!/bin/sh
#SBATCH --job-name=hello
#SBATCH --nodes=1-2
#SBATCH --time=5
#SBATCH --output=hello.out

echo "Job $SLURM_JOB_ID has $SLURM_JOB_NODELIST."
# shellcheck disable=SC2016 # each task's own shell expands these
srun sh -c 'echo "Hello from task $SLURM_PROCID on $SLURMD_NODENAME."'
