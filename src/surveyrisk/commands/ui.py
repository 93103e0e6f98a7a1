"""`surveyrisk ui`: MLflow's page for comparing runs."""

import signal
import socket
import threading
import webbrowser
from contextlib import suppress

from surveyrisk.config.ui import UiSettings
from surveyrisk.errors import InputError
from surveyrisk.tracking.experiments import find_comparison_page
from surveyrisk.tracking.links import HOST, find_free_port, format_url, get_running_port, publish_port
from surveyrisk.tracking.location import is_server
from surveyrisk.tracking.store import connect_store, translate_mlflow_errors
from surveyrisk.tracking.ui_server import serve_ui


def run(settings: UiSettings) -> None:
    client = connect_store()
    with translate_mlflow_errors():
        page = find_comparison_page(client, settings.name)
    if (port := get_running_port()) or is_server():
        print(url := format_url(page, port))
        if settings.browser:
            webbrowser.open(url)
        return
    if not (port := find_free_port(settings.port)):
        raise InputError(f"port {settings.port} and the next ones cannot be used. Choose another with port=.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # The socket queues the browser's first request while the server starts.
    with suppress(KeyboardInterrupt), socket.create_server((HOST, port)) as listener, publish_port(port):
        print("Serving MLflow. Ctrl-C stops it.", url := format_url(page, port), sep="\n", flush=True)
        if settings.browser:  # A text browser does not return until it is closed.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        serve_ui(client.tracking_uri, listener)
