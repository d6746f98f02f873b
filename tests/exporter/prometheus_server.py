"""Runs a Prometheus on loopback."""

import json
import shutil
import socket
import subprocess
import urllib.error
import urllib.parse
import urllib.request

import pytest


def need(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


class Prometheus:
    """It scrapes exporters, whose names become the label `instance`, and evaluates rules."""

    def __init__(self, folder, exporters, rules="groups: []", period="500ms"):
        targets = [{"targets": [f"127.0.0.1:{exporter.port}"], "labels": {"instance": name}}
                   for name, exporter in exporters.items()]
        (folder / "rules.yml").write_text(rules)
        (folder / "prometheus.yml").write_text(json.dumps({
            "global": {"scrape_interval": period, "evaluation_interval": period},
            "rule_files": ["rules.yml"],
            "scrape_configs": [{"job_name": "hwmetric", "static_configs": targets}]}))
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.address = f"127.0.0.1:{probe.getsockname()[1]}"
        self.process = subprocess.Popen(
            [need("prometheus"), "--config.file=prometheus.yml", "--log.level=warn",
             "--storage.tsdb.path=data", f"--web.listen-address={self.address}"], cwd=folder)
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def get(self, route, **arguments):
        """None until it is ready."""
        assert self.process.poll() is None
        url = f"http://{self.address}/api/v1/{route}?{urllib.parse.urlencode(arguments)}"
        try:
            with self.opener.open(url, timeout=60) as response:
                return json.load(response)["data"]
        except urllib.error.HTTPError as refusal:
            assert refusal.code == 503, (arguments, refusal.read())
        except OSError:
            pass
        return None

    def query(self, text):
        """Each series as its labels and its value."""
        data = self.get("query", query=text)
        return data and [(row["metric"], float(row["value"][1])) for row in data["result"]]
