"""A rank's side of PMI's second wire version."""
import os
import re
import socket

link = socket.socket(fileno=int(os.environ["PMI_FD"])).makefile("rwb")
link.write(b"cmd=init pmi_version=2 pmi_subversion=0\n")
link.flush()
assert b"pmi_version=2" in link.readline()


def ask(command, **pairs):
    body = "".join(f"{key}={value.replace(';', ';;')};" for key, value in {"cmd": command, **pairs}.items())
    link.write(f"{len(body):<6}{body}".encode())
    link.flush()
    answer = link.read(int(link.read(6))).decode()
    return {key: value.replace(";;", ";") for key, value in re.findall("([^=]+)=((?:;;|[^;]+)*);", answer)}


me = ask("fullinit")
rank, size = int(me["rank"]), int(me["size"])
