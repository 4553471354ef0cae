"""submitit: a job on two nodes, an array, and a job that checkpoints and requeues itself when it is warned."""

import os
import subprocess
import time
from pathlib import Path

import submitit


def place():
    environment = submitit.JobEnvironment()
    return environment.global_rank, environment.hostnames[environment.node], os.environ["CUDA_VISIBLE_DEVICES"]


class Training(submitit.helpers.Checkpointable):
    started = False

    def __call__(self):
        if self.started:
            return f"resumed in run {os.environ['SLURM_RESTART_COUNT']}"
        self.started = True
        Path("training").touch()
        time.sleep(600)


def executor(**parameters):
    result = submitit.AutoExecutor(folder="logs/%j", cluster="slurm")
    result.update_parameters(timeout_min=10, **parameters)
    return result


ranks = executor(nodes=2, tasks_per_node=2, gpus_per_node=2, slurm_partition="rtx4070ti").submit(place)
squares = executor(slurm_array_parallelism=2).map_array(pow, range(4), [2] * 4)
training = executor().submit(Training())
assert ranks.results() == [(rank, f"gpu-0{1 + rank // 2}", "0,1") for rank in range(4)], ranks.results()
assert [job.result() for job in squares] == [0, 1, 4, 9]
while not Path("training").exists():
    time.sleep(0.1)
subprocess.run(["scancel", "--signal=USR2", training.job_id], check=True)
assert training.result() == "resumed in run 1"
print("ok   submitit")
