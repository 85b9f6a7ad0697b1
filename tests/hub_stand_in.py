"""Just enough of the Hub's HTTP API, on loopback, for the real client to push and pull."""

import base64
import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

TOKEN = "hf_standin"


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.commits = {}  # repository -> {commit: {path: content}}, oldest first
        self.requests = []

    def files(self, repository, revision="main"):
        commits = self.commits.get(repository) or {}
        commit = next(reversed(commits), None) if revision == "main" else revision
        return commit, commits.get(commit)

    def commit(self, repository, added):
        files = (self.files(repository)[1] or {}) | added
        commit = hashlib.sha1(f"{repository}{len(self.commits.setdefault(repository, {}))}".encode()).hexdigest()
        self.commits[repository][commit] = files
        return commit


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        self.server.requests.append(self.path)

    def answer(self, body, status=200, **headers):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(content), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def do_POST(self):
        body, hub, path = self.rfile.read(int(self.headers["Content-Length"])), self.server, urlsplit(self.path).path
        if path == "/api/repos/create":
            request = json.loads(body)
            repository = f"{request['organization']}/{request['name']}"
            if repository not in hub.commits:
                hub.commit(repository, {})
            self.answer({"url": f"{hub.url}/{repository}"})
        elif "/preupload/" in path:
            files = json.loads(body)["files"]
            self.answer({"files": [{"path": x["path"], "uploadMode": "regular", "shouldIgnore": False} for x in files]})
        elif match := re.fullmatch(r"/api/models/(.+)/commit/main", path):
            files = [line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file"]
            commit = hub.commit(match[1], {file["path"]: base64.b64decode(file["content"]) for file in files})
            self.answer({"commitUrl": f"{hub.url}/{match[1]}/commit/{commit}", "commitOid": commit})
        else:
            self.answer({})

    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        if "/private" in path and self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.answer({}, 401, X_Error_Code="RepoNotFound")
        if match := re.fullmatch(r"/([^/]+/[^/]+)/resolve/([^/]+)/(.+)", path):
            commit, files = self.server.files(match[1], match[2])
            if files is None:
                return self.answer({}, 404, X_Error_Code="RevisionNotFound")
            if (content := files.get(match[3])) is None:
                return self.answer({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=commit)
            return self.answer(content, ETag=f'"{hashlib.sha1(content).hexdigest()}"', X_Repo_Commit=commit)
        if match := re.fullmatch(r"/api/models/([^/]+/[^/]+)(?:/revision/([^/]+))?", path):
            commit, files = self.server.files(match[1], match[2] or "main")
            if files is not None:
                return self.answer({"id": match[1], "sha": commit, "siblings": [{"rfilename": x} for x in files]})
        return self.answer({}, 404, X_Error_Code="EntryNotFound")

    do_HEAD = do_GET
