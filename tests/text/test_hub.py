"""Downloads from a mock of the Hugging Face hub, on loopback."""

import json
import shutil
import threading
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from itemcast.errors import ItemcastError
from itemcast.text.pretrained import find_pretrained

NAME = "made/up"
FIRST, LATER = "a" * 40, "b" * 40
SHARDS = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"]
NEEDED = ["config.json", "tokenizer_config.json", "vocab.txt", *SHARDS]


def content(commit, file):
    return f"{file} at {commit}".encode()


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, parts = self.server, self.path.partition("?")[0].split("/")
        hub.requests.append(self.path)
        if "resolve" in parts:
            body = content(*parts[-2:])
        elif "tree" in parts:
            sizes = {file: len(content(FIRST, file)) for file in hub.files}
            entries = [{"type": "file", "path": f, "size": n, "oid": f} for f, n in sizes.items()]
            body = json.dumps(entries).encode()
        else:
            body = json.dumps({"id": NAME, "sha": hub.main}).encode()
        self.send_response(403 if hub.refuses(self.path) else 200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", sha1(body).hexdigest())
        self.send_header("X-Repo-Commit", parts[-2])
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.main = [*NEEDED, "pytorch_model.bin", "own.py"], FIRST
        server.requests, server.refuses = [], lambda path: False
        address = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def files_of(model):
    return {path.name: path.read_bytes() for path in model.folder.iterdir()}


def forget_the_list_of_files(model):
    """As in a cache that another program filled, one file at a time."""
    shutil.rmtree(model.folder.parents[1] / "trees")


WHOLE = {file: content(FIRST, file) for file in NEEDED}


def test_a_whole_copy_is_used_without_a_request(hub):
    assert files_of(find_pretrained(NAME)) == WHOLE
    hub.requests.clear()
    assert files_of(find_pretrained(NAME)) == WHOLE
    assert hub.requests == []


def test_older_weights_are_taken_where_there_are_no_others(hub):
    hub.files = ["config.json", "pytorch_model.bin"]
    assert sorted(files_of(find_pretrained(NAME))) == hub.files


@pytest.mark.parametrize("missing", ["vocab.txt", SHARDS[1]])
def test_a_download_that_broke_off_is_refused_until_it_can_be_completed(hub, missing):
    hub.refuses = lambda path: path.endswith(missing)
    for _ in range(2):
        with pytest.raises(ItemcastError, match="can't be downloaded"):
            find_pretrained(NAME)
    hub.refuses = lambda path: False
    assert files_of(find_pretrained(NAME)) == WHOLE


@pytest.mark.parametrize("missing", ["tokenizer_config.json", SHARDS[0]])
def test_another_programs_partial_copy_is_completed_from_its_own_revision(hub, missing):
    model = find_pretrained(NAME)
    forget_the_list_of_files(model)
    (model.folder / missing).resolve().unlink()
    (model.folder / missing).unlink()
    hub.main = LATER
    assert files_of(find_pretrained(NAME)) == WHOLE


def test_another_programs_copy_is_used_when_the_hub_is_out_of_reach(hub):
    forget_the_list_of_files(find_pretrained(NAME))
    hub.refuses = lambda path: True
    assert files_of(find_pretrained(NAME)) == WHOLE
