# In a headless browser, sview shows a job as it appears, says why it waits, and cancels it.
as-user user1 sview --no-browser --port 6821 >said &
await 1 grep -c 'ssh -N' said
address=$(grep -o 'http://.*' said)
status() { curl -s -o /dev/null -w '%{http_code}' "$@"; }
echo "without the secret: $(status localhost:6821/sluice/v1/jobs)"
echo "under another name: $(status -H 'Host: elsewhere.example' localhost:6821/)"
echo "outside its files: $(status --path-as-is localhost:6821/../../../bin/sview)"
python3 - "$address" <<'PY'
import itertools, json, os, subprocess, sys, time

commands, answers = os.pipe(), os.pipe()
browser = subprocess.Popen(
    ["bash", "-c", f'exec 3<&{commands[0]} 4>&{answers[1]}; exec "$@"', "-", "chromium", "--headless", "--no-sandbox",
     "--disable-gpu", "--disable-background-networking", "--no-first-run", "--remote-debugging-pipe",
     "--user-data-dir=/run/rig/work/profile", "about:blank"],
    pass_fds=(commands[0], answers[1]), stderr=subprocess.DEVNULL, env={**os.environ, "HOME": "/run/rig/work"})
numbers, incoming = itertools.count(1), os.fdopen(answers[0], "rb")

def ask(method, session=None, **parameters):
    number = next(numbers)
    os.write(commands[1], json.dumps({"id": number, "method": method, "params": parameters,
                                      **({"sessionId": session} if session else {})}).encode() + b"\0")
    while True:
        message = json.loads(b"".join(iter(lambda: incoming.read(1) or sys.exit("the browser is gone"), b"\0")))
        if message.get("id") == number:
            return message.get("result", {})

page = ask("Target.attachToTarget", targetId=ask("Target.createTarget", url=sys.argv[1])["targetId"], flatten=True)["sessionId"]

def until(expression):
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        if value := ask("Runtime.evaluate", page, expression=expression).get("result", {}).get("value"):
            return value
        time.sleep(0.05)
    sys.exit(f"never true: {expression}")

def text(selector, part=""):
    return until(f"[...document.querySelectorAll('{selector}')].map(e => e.textContent).find(t => t.includes('{part}'))")

def click(selector, label):
    until(f"(e => e && (e.click(), true))([...document.querySelectorAll('{selector}')].find(e => e.textContent == '{label}'))")

print(text("#link", "Live"), text("#user"), text(".node strong", "gpu-02"))
click("nav a", "Jobs")
print(text(".empty", "no jobs"))
subprocess.run(["as-user", "user1", "sbatch", "-Q", "-J", "<img src=x>", "--begin=now+1day", "--wrap", "true"], check=True)
print(text(".scroller [role=cell]", "img"), until("String(document.querySelectorAll('main img').length)"))
click(".scroller a", "1")
print(text(".why h2"))
click("main button", "Cancel")
click("dialog button", "Cancel job")
print(text("main .state", "cancelled"))
browser.terminate()
PY
squeue -h -t all -o '%i %T'
echo "the address a second time: $(status -X POST -H "Authorization: Bearer ${address#*=}" localhost:6821/sluice/v1/session)"
