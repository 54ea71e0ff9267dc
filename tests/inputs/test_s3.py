"""s3:// against a small mock of the protocol on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
import s3fs

from tests.inputs.folder import SCORED, probability


class Bucket(BaseHTTPRequestHandler):
    def do_HEAD(self):
        key = self.key()
        self.answer(503 if key in self.server.throttled else 200 if key in self.server.objects else 404, key)

    def do_GET(self):
        query = {name: values[0] for name, values in parse_qs(urlsplit(self.path).query).items()}
        if "list-type" not in query:
            return self.wfile.write(self.answer(200 if self.key() in self.server.objects else 404, self.key()))
        prefix, entries = query.get("prefix", ""), {}
        for key, content in sorted(self.server.objects.items()):
            step, slash, _ = key.removeprefix(prefix).partition("/")
            if key.startswith(prefix) and slash and "delimiter" in query:
                entries[f"<CommonPrefixes><Prefix>{prefix}{step}/</Prefix></CommonPrefixes>"] = None
            elif key.startswith(prefix):
                entries[f"<Contents><Key>{key}</Key><Size>{len(content)}</Size></Contents>"] = None
        listing = f"<ListBucketResult><KeyCount>{len(entries)}</KeyCount>{''.join(entries)}</ListBucketResult>"
        return self.wfile.write(self.answer(200, None, listing.encode()))

    def key(self):
        return unquote(urlsplit(self.path).path).removeprefix("/bucket/")

    def answer(self, status, key, body=b""):
        body = self.server.objects.get(key, body)
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def log_message(self, *_):
        pass


@pytest.fixture
def bucket(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Bucket) as server:
        server.objects, server.throttled = {f"run/part-{n}.csv": b"y,s\n1,0.%d\n" % n for n in (1, 2)}, set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        settings = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_EC2_METADATA_DISABLED": "true",
            "no_proxy": "127.0.0.1",
        }
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        s3fs.S3FileSystem.clear_instance_cache()
        yield server
        server.shutdown()


def read(folder, path):
    return probability(folder.load(dataset={"path": f"s3://bucket/{path}"}, model=SCORED))


def test_a_part_whose_head_is_throttled_is_still_read(folder, bucket):
    bucket.throttled.add("run/part-2.csv")
    assert read(folder, "run/part-*.csv") == [0.1, 0.2]


def test_a_later_run_sees_new_parts(folder, bucket):
    assert read(folder, "run/*.csv") == [0.1, 0.2]
    bucket.objects["run/part-3.csv"] = b"y,s\n0,0.3\n"
    assert read(folder, "run/*.csv") == [0.1, 0.2, 0.3]


@pytest.mark.parametrize("path", ["run", "run/", "run/*"])
def test_a_folder_with_a_marker(folder, bucket, path):
    bucket.objects["run/"] = b""
    assert read(folder, path) == [0.1, 0.2]


def test_a_delta_table_is_refused(folder, bucket):
    bucket.objects["run/_delta_log/0.json"] = b"{}"
    assert "Delta" in folder.refusal(dataset={"path": "s3://bucket/run/*.csv"}, model=SCORED)
