"""A private nginx that serves one folder on loopback, with TLS and HTTP/2."""

import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

from .server import reserve_port
from .tls import Authority

NGINX = shutil.which("nginx", path=f"{os.environ.get('PATH', '')}:/usr/sbin:/usr/local/sbin")
ECHO_MODULE = Path("/usr/lib/nginx/modules/ngx_http_echo_module.so")

_CONFIG = """\
{modules}
{user}
daemon off;
worker_processes 1;
pid nginx.pid;
events {{ worker_connections 1024; }}
http {{
    types {{ application/json json; text/html html; }}
    log_format brief '$status $server_protocol $connection $request_uri';
    access_log {access_log};
    client_body_temp_path temp;
    fastcgi_temp_path temp;
    proxy_temp_path temp;
    scgi_temp_path temp;
    uwsgi_temp_path temp;
    server {{
        listen 127.0.0.1:{port} ssl http2;
        ssl_protocols TLSv1.2 TLSv1.3;
        ssl_certificate "{certificate}";
        ssl_certificate_key "{key}";
        root "{root}";
        {directives}
    }}
}}
"""


class Nginx:
    """Runs as the calling user, writing only under `prefix`, until close() or the end of `with`.

    directives   more lines for the server block
    delay        seconds by which each answer is late; needs ECHO_MODULE
    log          whether to keep the log that requests() reads
    """

    def __init__(self, authority: Authority, root: Path, prefix: Path, *, directives: str = "",
                 delay: float = 0, log: bool = True) -> None:
        if NGINX is None:
            raise FileNotFoundError("nginx is not installed")
        self._prefix = prefix = prefix.resolve()
        self._holder = reserve_port()
        self.port: int = self._holder.getsockname()[1]
        self.url = f"https://127.0.0.1:{self.port}"
        if delay:
            directives += (f"location / {{ echo_sleep {delay}; echo_exec @late; }}"
                           " location @late { }")
        prefix.mkdir(parents=True, exist_ok=True)
        (prefix / "nginx.conf").write_text(_CONFIG.format(
            modules=f"load_module {ECHO_MODULE};" if delay else "",
            # Root's workers would become nobody, who cannot enter a private temporary folder.
            user="user root;" if os.geteuid() == 0 else "",
            access_log="access.log brief" if log else "off", port=self.port, root=root.resolve(),
            certificate=authority.certificate.resolve(), key=authority.key.resolve(),
            directives=directives))
        with open(prefix / "error.log", "wb") as errors:
            self._process = subprocess.Popen(
                [NGINX, "-p", prefix, "-e", "stderr", "-c", "nginx.conf"],
                stdin=subprocess.DEVNULL, stdout=errors, stderr=errors)
        self._wait_until_listening()

    def _wait_until_listening(self) -> None:
        deadline = time.monotonic() + 20
        while self._process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.005)
        self.close()
        raise RuntimeError(f"nginx did not start: {(self._prefix / 'error.log').read_text()}")

    def requests(self) -> list[tuple[int, str, int, str]]:
        """(status, protocol, connection, target) for each request; complete after close()."""
        lines = (self._prefix / "access.log").read_text().splitlines()
        return [(int(status), version, int(connection), target)
                for status, version, connection, target in (line.split(" ", 3) for line in lines)]

    def close(self) -> None:
        self._process.terminate()
        self._process.wait()
        self._holder.close()

    def __enter__(self) -> "Nginx":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
