# Three bare machines, two of them with GPUs, become a cluster with one command. Each is a set of namespaces with a real
# sshd, and has its own /etc, /var and /run.
cat >machine <<'SH'
#!/bin/bash
# Usage: machine NAME NUMBER, inside its namespaces
own=/run/rig/work/$1
hostname "$1"
mkdir -p "$own"
mount -t tmpfs own "$own"
mkdir -p "$own"/{etc,work,run/rig,run/sshd,lib,log,root/.ssh,run/system/dev}
cp -a /etc/hosts /etc/passwd /etc/group "$own/etc"
printf '10.9.0.1 boss\n10.9.0.2 node1\n10.9.0.3 node2\n10.9.0.4 absent\n' >>"$own/etc/hosts"
cp key "$own/root/.ssh/id_ed25519"
cp key.pub "$own/root/.ssh/authorized_keys"
echo 'StrictHostKeyChecking accept-new' >"$own/root/.ssh/config"
chmod 700 "$own/root"
for gpu in $([ "$1" = boss ] || echo 0 1); do
    mkdir -p "$own/run/system/proc/driver/nvidia/gpus/0000:0$gpu:00.0"
    printf 'Model: NVIDIA GeForce RTX 4070 Ti\nDevice Minor: %s\n' "$gpu" \
        >"$own/run/system/proc/driver/nvidia/gpus/0000:0$gpu:00.0/information"
    touch "$own/run/system/dev/nvidia$gpu"
done
mount -t overlay -o "lowerdir=/etc,upperdir=$own/etc,workdir=$own/work" etc /etc
mount --bind "$own/lib" /var/lib
mount --bind "$own/log" /var/log
mount --bind "$own/root" ~root
mount --rbind /run/rig "$own/run/rig"
mount --rbind "$own/run" /run
ip link set lo up
ip address add "10.9.0.$2/24" dev eth0
ip link set eth0 up
exec /usr/sbin/sshd -D -f /dev/null -h /run/rig/work/key -o UsePAM=yes -o "PidFile=/run/rig/work/$1.pid" \
    -o "SetEnv=SLUICE_SYSTEM_ROOT=/run/system ASAN_OPTIONS=$ASAN_OPTIONS UBSAN_OPTIONS=$UBSAN_OPTIONS"
SH
ssh-keygen -q -t ed25519 -N '' -f key
ip link add switch up type bridge
number=0
for name in boss node1 node2; do
    ip netns add $name
    ip link add $name up master switch type veth peer name eth0 netns $name
    number=$((number + 1))
    ip netns exec $name unshare --mount --uts bash machine $name $number >$name.log 2>&1 &
    await $name.pid ls $name.pid
done
on() { nsenter --target "$(cat "$1.pid")" --mount --uts --net env -C "$PWD" -u SLURM_CONF "${@:2}"; }

on boss sluice init --dry-run --compute 'node[1-2]' | grep -c '^write\|would run'
on boss ls /etc/slurm 2>/dev/null
on boss sluice init --compute 'node1,absent' 2>&1 | cut -d: -f1-2 | grep -v '^make\|ssh absent'
echo "-- a second run completes the job, and keeps what is there"
on boss sluice init --compute 'node[1-2]'
on boss sinfo -h -p all,rtx4070ti -o '%P %T %N'
on boss sinfo -hN -n boss -o %R | wc -l

echo 'import os; print(*(os.environ[name] for name in ("SLURM_PROCID", "SLURMD_NODENAME", "CUDA_VISIBLE_DEVICES")))' >train.py
on node1 as-user user1 srun --partition=rtx4070ti -N2 -n4 --overcommit --gres=gpu:2 --ntasks-per-node=2 python3 -u train.py | sort
await "python3|user1|rtx4070ti|COMPLETED" nsenter -t "$(cat boss.pid)" -m -u -n env -u SLURM_CONF sacct -anXP -o JobName,User,Partition,State

echo "-- a second cluster on the same machines sees nothing of the first, and its key does not open it"
on boss sluice init --name=other --no-compute --compute node1 | tail -n 2
other() { on boss env SLURM_CONF=/etc/sluice/other/slurm.conf "$@"; }
other srun hostname
other sacct -anXP -o JobName
on node2 sluice join --name=other --key=/etc/slurm/munge.key "boss:$(other scontrol show config | awk '/^SlurmctldPort/ { print $3 }')" 2>&1 |
    grep -o 'wrong MUNGE key'
on boss sinfo -h -p all -o '%T %N'
