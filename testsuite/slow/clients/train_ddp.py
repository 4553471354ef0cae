"""DistributedDataParallel on gloo: ranks with different data end with the same, correct weight."""

import os
import subprocess

import torch
import torch.distributed as distributed

hosts = subprocess.check_output(["scontrol", "show", "hostnames", os.environ["SLURM_JOB_NODELIST"]], text=True).split()
rank, size = int(os.environ["SLURM_PROCID"]), int(os.environ["SLURM_NTASKS"])
os.environ["GLOO_SOCKET_IFNAME"] = "lo"
torch.set_num_threads(1)
distributed.init_process_group("gloo", init_method=f"tcp://{hosts[0]}:29500", rank=rank, world_size=size)

model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1, bias=False))
optimizer = torch.optim.SGD(model.parameters(), lr=0.2)
for _ in range(30):
    optimizer.zero_grad()
    ((model(torch.ones(1)) - rank) ** 2).sum().backward()
    optimizer.step()
assert abs(model.module.weight.item() - (size - 1) / 2) < 1e-3
distributed.barrier()
if rank == 0:
    print(f"ok   DistributedDataParallel, {size} ranks on {len(hosts)} nodes")
