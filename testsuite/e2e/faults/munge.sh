# MUNGE being down and a wrong key each say so, and the cluster goes on when munged is back.
sbatch -Q --wrap 'until [ -e finish ]; do sleep 0.1; done; srun echo survived'
await RUNNING squeue -h -o %T
daemon stop munged
squeue 2>&1 | grep -o 'MUNGE is down'
daemon start munged
await RUNNING squeue -h -o %T

head -c 128 /dev/urandom >other.key
chmod 600 other.key
munged --force --key-file=other.key --socket="$PWD/other.socket" --pid-file="$PWD/other.pid" --log-file="$PWD/other.log" \
    --seed-file="$PWD/other.seed" 2>/dev/null
{ cat "$SLURM_CONF"; echo "AuthInfo=socket=$PWD/other.socket"; } >other.conf
SLURM_CONF=other.conf squeue 2>&1 | grep -o 'wrong MUNGE key'

echo "-- an ordinary user cannot speak as a node"
sed "s|^SlurmdSpoolDir=.*|SlurmdSpoolDir=$PWD/spool|; /^SlurmdLogFile/d; /^SlurmdPidFile/d" "$SLURM_CONF" >own.conf
as-user user1 slurmd -D -Z -N impostor -f own.conf 2>impostor.log &
await yes sh -c 'grep -q "uid 61001 may not speak as a daemon" impostor.log && echo yes'
kill $!
sinfo -h -n impostor -N
touch finish
await survived cat slurm-1.out
