"""Servers that tests start for themselves, all on loopback: moto's S3, and Dask from its own command line."""

import json
import logging
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import boto3
import pytest
from moto.s3.models import s3_backends
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

BUCKET = "artifacts"


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return outcome


@contextmanager
def s3_server(is_unavailable=lambda request: False):
    """Sets an endpoint and made-up credentials for this process and its children, so that none looks elsewhere.

    Each request for an object is first shown to `is_unavailable`, which may hold it up, or have it answered with 503.
    """
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    moto = DomainDispatcherApplication(create_backend_app)

    def serve(environ, respond):
        request = Request(environ)
        if request.path != f"/{BUCKET}" and is_unavailable(request):
            request.get_data()
            return Response(status=503)(environ, respond)
        return moto(environ, respond)

    server = make_server("127.0.0.1", 0, serve, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    endpoint = f"http://127.0.0.1:{server.port}"
    try:
        with pytest.MonkeyPatch.context() as patch:
            for name in [name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")]:
                patch.delenv(name)
            patch.setenv("AWS_ENDPOINT_URL", endpoint)
            patch.setenv("AWS_ACCESS_KEY_ID", "test")
            patch.setenv("AWS_SECRET_ACCESS_KEY", "test")
            patch.setenv("AWS_REGION", "us-east-1")
            patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
            s3_backends.reset()  # moto keeps its buckets for the life of the process
            boto3.Session().client("s3", endpoint_url=endpoint).create_bucket(Bucket=BUCKET)
            yield f"s3://{BUCKET}"
    finally:
        server.shutdown()
        server.server_close()


@contextmanager
def dask_command(folder, *arguments, env=None):
    folder.mkdir(parents=True, exist_ok=True)
    local = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
    with (folder / "log").open("w") as log:
        command = [sys.executable, "-m", "dask", *map(str, arguments), *local]
        process = subprocess.Popen(command, cwd=folder, env=os.environ | (env or {}), stdout=log, stderr=log)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def dask_scheduler(folder):
    """Yields its address and its process."""
    card = folder / "scheduler.json"
    with dask_command(folder, "scheduler", "--port", 0, "--scheduler-file", card) as process:
        wait_until(lambda: card.exists() and card.read_text().endswith("}"))
        yield json.loads(card.read_text())["address"], process


@contextmanager
def dask_worker(folder, address, *arguments, env=None):
    """In a working directory of its own."""
    options = ["--no-nanny", "--nthreads", 1, "--local-directory", folder, *arguments]
    with dask_command(folder, "worker", address, *options, env=env) as process:
        wait_until(lambda: "Registered to" in (folder / "log").read_text())
        yield process
