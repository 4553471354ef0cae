"""Usage: impostor.py PORT key|credential|again. Answers one command as a controller would, as far as a user can."""
import hashlib
import hmac
import socket
import struct
import subprocess
import sys

port, answer = int(sys.argv[1]), sys.argv[2]
server = socket.create_server(("head", port))
print("listening", flush=True)
connection, _ = server.accept()
frames = connection.makefile("rb")


def send(contents):
    connection.sendall(struct.pack(">I", len(contents)) + contents)


def receive_greeting():
    credential = frames.read(struct.unpack(">I", frames.read(4))[0])
    opened = subprocess.run(["unmunge"], input=credential, capture_output=True, check=False).returncode == 0
    print("the impostor", "opens" if opened else "cannot open", "the greeting")
    return credential


greeting = receive_greeting()
if answer == "again":
    send(b"?")
    greeting = receive_greeting()
digest = hashlib.blake2b(greeting, digest_size=32).digest()
forged = b"\x02\x01\x04\x02\x07\x20" + bytes(range(32)) + b"\x09\x03rig\x0b\x20" + digest
if answer == "key":
    send(forged + hmac.digest(bytes(32), forged, "sha512")[:32])
else:
    send(subprocess.run(["munge"], input=forged, stdout=subprocess.PIPE, check=True).stdout.strip())
print("and is sent", len(frames.read()), "more bytes")
