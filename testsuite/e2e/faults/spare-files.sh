# A step takes over the files of an earlier one, and nothing else of it.
spool=/run/rig/spool/cpu-01
is_tidy() { await "" find $spool/steps $spool/scratch -mindepth 1; }
# Those of a job's directory, claim and socket.
inodes() { sbatch -Q -W -w cpu-01 -o seen --wrap "stat -c %i \$(dirname \$0) $spool/steps/*" && cat seen && is_tidy; }
first=$(inodes)
[ "$(wc -l <<<"$first")" = 3 ] && [ "$(inodes)" = "$first" ] && echo "the second job has the same three"

echo "-- what a job of root's leaves beside its script is not passed on"
sbatch -Q -W -w cpu-01 --wrap 'echo secret >$(dirname $0)/left; chmod 777 $(dirname $0)'
is_tidy
sbatch -Q -W -w cpu-01 -o seen --wrap 'ls $(dirname $0); stat -c %a $(dirname $0)'
cat seen
is_tidy

echo "-- a step with such files can be visited, and is found by a new slurmd"
mkfifo -m 666 go
job=$(as-user user1 sbatch --parsable -w cpu-01 -o third --wrap 'echo started; read -r line <go; exit 7')
await started cat third
as-user user1 sstat -nP -j "$job.batch" -o NTasks
daemon crash cpu-01
daemon start cpu-01
await 1 sstat -nP -j "$job.batch" -o NTasks
ls $spool/spares
echo >go
await "FAILED 7:0" squeue -h -t all -j "$job" -O "State: ,exit_code:"
is_tidy
