"""A loopback server that speaks the part of the Hugging Face Hub's HTTP API that huggingface_hub uses for models."""

import json
import re
from base64 import b64decode
from dataclasses import dataclass, field
from hashlib import sha1, sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

TOKEN, READ_TOKEN = "hf_writeSecret0123", "hf_readSecret0123"


@dataclass
class Repo:
    private: bool = False
    gated: bool = False
    commits: dict = field(default_factory=dict)  # each commit's files, oldest first
    tags: dict = field(default_factory=dict)

    @property
    def head(self):
        return next(reversed(self.commits))

    @property
    def files(self):
        return self.commits[self.head]

    def resolve(self, revision):
        commit = {"main": self.head, **self.tags}.get(revision, revision)
        if commit not in self.commits:
            raise Refusal(404, "RevisionNotFound")
        return commit

    def commit(self, files):
        self.commits[sha1(repr((len(self.commits), files)).encode()).hexdigest()] = files
        return self.head


class Refusal(Exception):
    def __init__(self, status, code="", message="refused", headers=()):
        self.status, self.body = status, {"error": message, "errors": [{"message": message}]}
        self.headers = {"X-Error-Code": code, "X-Error-Message": message, **dict(headers)}


class Hub(ThreadingHTTPServer):
    """`before(method, path)` runs ahead of each request. Downloads of names in `cut` stop halfway."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.blobs, self.requests, self.cut = {}, {}, [], set()
        self.before = lambda method, path: None

    def add(self, name, files, **options):
        self.repos[name] = Repo(**options)
        self.repos[name].commit(files)
        return self.repos[name]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def serve(self):
        path = urlsplit(self.path).path
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        self.server.requests.append((self.command, path))
        routes = {
            r"/api/repos/create": self.create,
            r"/api/validate-yaml": self.validate,
            r"/api/models/([^/]+/[^/]+)/preupload/main": self.preupload,
            r"/api/models/([^/]+/[^/]+)/commit/main": self.commit,
            r"/api/models/([^/]+/[^/]+)(?:/revision/([^/]+))?": self.info,
            r"/([^/]+/[^/]+)\.git/info/lfs/objects/batch": self.lfs_batch,
            r"/lfs/(\w+)": self.lfs_upload,
            r"/([^/]+/[^/]+)/resolve/([^/]+)/(.+)": self.resolve,
        }
        try:
            self.server.before(self.command, path)
            if self.token not in ("", TOKEN, READ_TOKEN):
                raise Refusal(401, message="Invalid credentials in Authorization header")
            for pattern, route in routes.items():
                if found := re.fullmatch(pattern, path):
                    return route(*map(unquote, filter(None, found.groups())))
            raise Refusal(404)
        except Refusal as refusal:
            return self.reply(refusal.body, refusal.status, refusal.headers)

    do_GET = do_HEAD = do_POST = do_PUT = serve

    def reply(self, content, status=200, headers=(), whole=True):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content if whole else content[: len(content) // 2])

    def repo(self, name, writing=False):
        repo = self.server.repos.get(name)
        if repo is None or (repo.private and not self.token):
            raise Refusal(404, "RepoNotFound") if self.token else Refusal(401, message="Invalid username or password.")
        if writing and self.token != TOKEN:
            raise Refusal(403)
        return repo

    def create(self):
        asked = json.loads(self.body)
        name = f"{asked['organization']}/{asked['name']}"
        if self.token != TOKEN:
            raise Refusal(403)
        if name in self.server.repos:
            return self.reply({"error": "You already created this model repo", "url": f"{self.server.url}/{name}"}, 409)
        self.server.add(name, {".gitattributes": b"*.onnx filter=lfs"}, private=asked.get("visibility") == "private")
        return self.reply({"url": f"{self.server.url}/{name}"})

    def validate(self):
        if "license: nonsense" in json.loads(self.body)["content"]:
            raise Refusal(400, message='"license" must be one of the known licences')
        self.reply({"errors": [], "warnings": []})

    def info(self, name, revision="main"):
        repo = self.repo(name)
        siblings = [{"rfilename": file} for file in repo.commits[repo.resolve(revision)]]
        self.reply({"id": name, "sha": repo.resolve(revision), "private": repo.private, "siblings": siblings})

    def preupload(self, name):
        self.repo(name, writing=True)
        paths = [file["path"] for file in json.loads(self.body)["files"]]
        modes = ["lfs" if path.endswith((".onnx", ".safetensors")) else "regular" for path in paths]
        self.reply(
            {"files": [{"path": p, "uploadMode": m, "shouldIgnore": False} for p, m in zip(paths, modes, strict=True)]}
        )

    def lfs_batch(self, name):
        self.repo(name, writing=True)
        objects = json.loads(self.body)["objects"]
        self.reply(
            {"objects": [o | {"actions": {"upload": {"href": f"{self.server.url}/lfs/{o['oid']}"}}} for o in objects]}
        )

    def lfs_upload(self, _):
        self.server.blobs[sha256(self.body).hexdigest()] = self.body
        self.reply({})

    def commit(self, name):
        repo = self.repo(name, writing=True)
        files = dict(repo.files)
        for line in map(json.loads, self.body.splitlines()):
            match line["key"], line["value"]:
                case "header", {"parentCommit": parent} if parent != repo.head:
                    raise Refusal(412, message="A commit has happened since.")
                case "file", file:
                    files[file["path"]] = b64decode(file["content"])
                case "lfsFile", file:
                    files[file["path"]] = self.server.blobs[file["oid"]]
                case "deletedFile", file:
                    del files[file["path"]]
        commit = repo.commit(files)
        self.reply({"commitOid": commit, "commitUrl": f"{self.server.url}/{name}/commit/{commit}"})

    def resolve(self, name, revision, file):
        repo = self.repo(name)
        if repo.gated and self.token != TOKEN:
            raise Refusal(403 if self.token else 401, "GatedRepo")
        commit = repo.resolve(revision)
        if file not in repo.commits[commit]:
            raise Refusal(404, "EntryNotFound", headers={"X-Repo-Commit": commit})
        content = repo.commits[commit][file]
        headers = {"X-Repo-Commit": commit, "ETag": f'"{sha256(content).hexdigest()}"'}
        self.reply(content, headers=headers, whole=file not in self.server.cut)
