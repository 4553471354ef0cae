# A slurmstepd runs its user's next step if that comes soon, and carries nothing over from one step to the next.
# rig: --conf JobAcctGatherType=jobacct_gather/linux --conf TaskPlugin=task/affinity
run() { as-user "$1" srun -Q -w cpu-01 "${@:2}"; }
parent() { run "$1" sh -c 'echo $PPID'; }
# A stall of the machine can outlast a slurmstepd's wait, so this repeats until one process has seen it all.
with_one_slurmstepd() {
    for _ in 1 2 3 4 5; do
        first=$(parent user1)
        "$@" >seen
        [ "$(parent user1)" = "$first" ] && cat seen && return
    done
}
descriptors() { await "step-idle" ps -o comm= "$first" && ls "/proc/$first/fd" | wc -l; }

echo "-- streams, files and descriptors"
various() {
    before=$(descriptors)
    echo "from the input" | run user1 cat
    run user1 -n2 -l -o labelled printf word && sort labelled
    run user1 --unbuffered echo unbuffered
    run user1 sh -c 'exit 3' 2>/dev/null || echo "status $?"
    LEFT_OVER=yes as-user user1 sbatch -Q -W -w cpu-01 -o batch --wrap 'echo "$(ps -o args= $PPID)"'
    sed 's/[0-9]\+/N/; s/ *$//' batch
    run user1 printenv LEFT_OVER 2>/dev/null || echo "no variable is left"
    echo "descriptors gained: $(($(descriptors) - before))"
}
with_one_slurmstepd various

echo "-- CPU time"
busy_then_idle() {
    run user1 python3 -c 'import time
while time.process_time() < 1: pass'
    job=$(run user1 printenv SLURM_JOB_ID)
    await 1 sh -c "sacct -nP -j $job.0 -o State | grep -c COMPLETED"
    sacct -nP -j "$job.0" -o TotalCPU | cut -d. -f1
}
with_one_slurmstepd busy_then_idle

echo "-- another user gets another, and so does a step after a failure or a reconfiguration"
first=$(parent user1)
[ "$(parent user2)" != "$first" ] && echo "another"
first=$(parent user1)
run user1 -o /run/rig/etc/not-allowed true 2>/dev/null
await "" ps -o comm= "$first"
printf '#!/bin/sh\necho print the new TaskProlog\n' >/run/rig/etc/task-prolog
chmod 755 /run/rig/etc/task-prolog
run user1 true
echo TaskProlog=/run/rig/etc/task-prolog >>"$SLURM_CONF"
scontrol reconfigure
await "the new TaskProlog" as-user user1 srun -Q -w cpu-01 true

echo "-- one that is killed is passed over"
first=$(run user1 sh -c 'echo $PPID' | tail -1)
kill -TERM "$first" 2>/dev/null
await "" ps -o comm= "$first"
run user1 echo "a later step runs"
sinfo -h -p main -n cpu-01 -o %E

echo "-- they leave after a while, and with slurmd"
await "" pgrep -x step-idle
run user1 true
daemon crash cpu-01
await "" pgrep -x step-idle
