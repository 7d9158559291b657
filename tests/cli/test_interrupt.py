import signal
import subprocess
import sys

import pytest

import itemcast
from itemcast.cli import main

WORDS = ["calibrate", "bank.csv", "-o", "k.csv"]

# The command, with a stand-in for its work, which says when it is ready to be interrupted.
COMMAND = """
import ctypes, sys, threading, time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import itemcast
from itemcast.cli import main
from itemcast.files import write_together

def wait():
    print("ready", flush=True)
    time.sleep(600)

def waiting_for_a_worker():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(wait).result()

def in_compiled_code():
    libc, mutex = ctypes.CDLL(None), ctypes.create_string_buffer(128)
    libc.pthread_mutex_init(mutex, None)
    libc.pthread_mutex_lock(mutex)
    threading.Timer(0.1, wait).start()
    libc.pthread_mutex_lock(mutex)

def in_an_import_that_raises_something_else():
    try:
        wait()
    except KeyboardInterrupt:
        raise ImportError("initialization failed")

def in_code_that_drops_it():
    type("Finalized", (), {"__del__": lambda self: wait()})()
    time.sleep(600)

def beside_idle_worker_processes():
    from joblib import Parallel, delayed

    Parallel(2)(delayed(abs)(number) for number in range(4))
    wait()

def writing_to_a_slow_disk():
    unlink = Path.unlink
    Path.replace = lambda *_: wait()
    Path.unlink = lambda path: (time.sleep(0.5), unlink(path))
    write_together({Path("k.csv"): "new"})

work = globals()[sys.argv.pop(1)]
itemcast.calibrate = lambda *_, **__: work()
sys.exit(main())
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows can't send Ctrl-C to one process")
@pytest.mark.parametrize(
    "moment",
    [
        "waiting_for_a_worker",
        "in_compiled_code",
        "in_an_import_that_raises_something_else",
        "in_code_that_drops_it",
        "beside_idle_worker_processes",
        "writing_to_a_slow_disk",
    ],
)
def test_ctrl_c_ends_the_process_with_one_line_and_no_drafts(moment, tmp_path):
    (tmp_path / "k.csv").write_text("old")
    with subprocess.Popen(
        [sys.executable, "-c", COMMAND, moment, *WORDS],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # If the tests run as a background job, they and their children ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, errors) == (130, "itemcast: interrupted\n")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"k.csv": "old"}


def test_called_from_python_it_returns_130(tmp_path, monkeypatch, capsys):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(vars(itemcast), "calibrate", interrupted)
    assert main(WORDS) == 130
    assert capsys.readouterr().err == "itemcast: interrupted\n"
