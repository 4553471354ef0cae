# --mpi=pmi2 serves PMI's second wire version too, and one world across the components of a heterogeneous step.
cat >rank.py <<'PY'
import os, re, socket
link = socket.socket(fileno=int(os.environ["PMI_FD"])).makefile("rwb", 0)
link.write(b"cmd=init pmi_version=2 pmi_subversion=0\n")
assert b"pmi_version=2" in link.readline()
def ask(command, **pairs):
    body = "".join(f"{key}={value.replace(';', ';;')};" for key, value in {"cmd": command, **pairs}.items())
    link.write(f"{len(body):<6}{body}".encode())
    answer = link.read(int(link.read(6))).decode()
    return {key: value.replace(";;", ";") for key, value in re.findall("([^=]+)=((?:;;|[^;])*);", answer)}
me = ask("fullinit")
rank, size = int(me["rank"]), int(me["size"])
ask("kvs-put", key=f"card{rank}", value=f"{socket.gethostname()};{rank}")
ask("kvs-fence")
if os.environ["SLURM_LOCALID"] == "0":
    ask("info-putnodeattr", key="leader", value=str(rank))
print(rank, "next:", ask("kvs-get", key=f"card{(rank + 1) % size}")["value"],
      "leader:", ask("info-getnodeattr", key="leader", wait="TRUE")["value"],
      ask("info-getjobattr", key="PMI_process_mapping")["value"], ask("kvs-get", key="absent")["found"])
ask("finalize")
PY
as-user user1 srun --mpi=pmi2 -w cpu-01 -n1 : -w cpu-02 -n2 python3 rank.py | sort
