"""A stand-in for W&B's server on the loopback interface, for the real client to talk to."""

import base64
import gzip
import json
import re
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

ENTITY = "team"


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.received = []
        """Every request, whole."""
        self.runs, self.files, self.deleted = {}, defaultdict(dict), set()
        self.views = {}
        """Saved workspaces and reports, by id."""
        self.refuses = None
        """A pattern for the paths that get an error."""
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request, client_address):
        """A client that has ended resets its connections."""

    def named(self, name):
        (run,) = (run for run in self.runs.values() if run["displayName"] == name)
        return run

    def delete(self, run):
        self.deleted.add(self.runs.pop(run["name"])["name"])

    def graphql(self, query, variables):
        name = variables.get("name")
        run = self.runs.get(name)
        if "upsertBucket" in query:
            return self.upsert(name or variables["id"], variables)
        if "upsertView" in query:
            return {"upsertView": {"view": self.save_view(variables)}}
        if "allViews" in query:
            views = [view for view in self.views.values() if view["name"] == variables["viewName"]]
            return {"project": {"allViews": {"edges": [{"node": view} for view in views]}}}
        if "query SpecificReport" in query:
            return {"view": self.views.get(variables["reportId"])}
        if "query ProjectInternalId" in query:
            return {"project": {"id": "p", "internalId": "p"}}
        if "query GetProjects" in query:
            known = {"id": "p", "entityName": ENTITY, "createdAt": "", "isBenchmark": False}
            names = {run["project"] for run in self.runs.values()}
            edges = [{"node": known | {"name": each, "user": None}} for each in names]
            page = {"hasNextPage": False, "endCursor": None}
            return {"models": {"edges": edges, "pageInfo": page}}
        if "createRunFiles" in query:
            names, run_name = variables["files"], variables["run"]
            urls = [
                {"name": each, "uploadUrl": f"{self.address}/upload/{run_name}/{each}"}
                for each in names
            ]
            return {"createRunFiles": {"runID": run_name, "uploadHeaders": [], "files": urls}}
        if "createArtifact(" in query:  # as if it had this one already
            artifact = {"id": "a", "state": "COMMITTED", "artifactSequence": {}}
            return {"createArtifact": {"artifact": artifact}}
        if "query ArtifactType" in query:
            return {"project": None}
        if "RunResumeStatus" in query:
            return {"model": {"id": "p", "name": "p", "bucket": run and self.status(run)}}
        if "RunFiles" in query:
            nodes = [{"name": k, "sizeBytes": len(v)} for k, v in self.files[name].items()]
            page = {"edges": [{"node": n} for n in nodes], "pageInfo": {"hasNextPage": False}}
            return {"project": {"run": {"fileCount": len(nodes), "files": page}}}
        if re.search(r"query Run\b", query):
            return {"project": {"run": run and self.status(run)}}
        return {"viewer": {"id": "u", "entity": ENTITY, "username": "someone", "flags": "{}"}}

    def upsert(self, name, variables):
        if name in self.deleted:
            raise LookupError(f"run {name} was previously created and deleted; try a new run id")
        new = {"id": name, "name": name, "history": [], "summary": {}, "state": "running"}
        run = self.runs.setdefault(name, new)
        run.update({key: value for key, value in variables.items() if value and key != "id"})
        project = {"id": "p", "name": run["project"], "entity": {"id": "e", "name": ENTITY}}
        bucket = {"id": name, "name": name, "displayName": run["displayName"], "project": project}
        return {"upsertBucket": {"bucket": bucket}}

    def save_view(self, variables):
        key = variables.get("id") or base64.b64encode(b"View:%d" % len(self.received)).decode()
        project = {"name": variables["projectName"], "entityName": variables["entityName"]}
        self.views[key] = variables | {"id": key, "project": project}
        return self.views[key]

    def status(self, run):
        return {key: run[key] for key in ("id", "name", "displayName", "state")} | {
            "summaryMetrics": json.dumps(run["summary"]),
            "config": run.get("config", "{}"),
            "wandbConfig": '{"t": 1}',
            "historyLineCount": len(run["history"]),
            "historyTail": json.dumps([json.dumps(row) for row in run["history"][-1:]]),
            "eventsLineCount": 0,
            "eventsTail": "[]",
            "logLineCount": 0,
        }

    def stream(self, name, sent):
        run, files = self.runs[name], sent.get("files", {})
        if chunk := files.get("wandb-history.jsonl"):
            run["history"][chunk["offset"] :] = map(json.loads, chunk["content"])
        if chunk := files.get("wandb-summary.json"):
            run["summary"] = json.loads(chunk["content"][-1])
        if sent.get("complete"):
            run["state"] = "failed" if sent.get("exitcode") else "finished"
        return {}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, path = self.server, unquote(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Content-Encoding") == "gzip":
            body = gzip.decompress(body)
        headers = {key: value for key, value in self.headers.items() if key != "Host"}
        server.received.append(f"{path} {headers} {body.decode(errors='replace')}")
        status, answer = 200, {}
        if server.refuses and re.search(server.refuses, path):
            status = 403
        elif path.startswith("/upload/"):
            _, _, run, name = path.split("/", 3)
            server.files[run][name] = body
        elif path.endswith("/file_stream"):
            answer = server.stream(path.split("/")[-2], json.loads(body))
        elif path == "/graphql":
            asked = json.loads(body)
            try:
                answer = {"data": server.graphql(asked["query"], asked.get("variables") or {})}
            except LookupError as error:
                status, answer = 410, {"errors": [{"message": str(error)}]}
        content = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_PUT = do_CONNECT = do_POST

    def log_message(self, *_):
        pass
