"""The ways to the server: through a proxy, and from its network."""

import socket
from ipaddress import ip_address
from types import SimpleNamespace
from urllib.parse import urlsplit

import psutil
import pytest
from proxying import KINDS, proxying
from serving import Client, serving

from bj_agents.web.reach import Reach


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("addresses")) as served:
        yield served


@pytest.fixture(params=KINDS)
def owner(request, served):
    with proxying(served.link, **KINDS[request.param]) as link:
        yield Client(link, "api/table")


def test_a_proxy_lets_our_page_in_and_no_other_site(owner):
    ours = {"Origin": "https://school.test", "Sec-Fetch-Site": "same-origin"}
    assert owner.request("api/table", b"{}", ours)[0] == 200
    forwarded = {"X-Forwarded-Host": "other.test", "Forwarded": "host=other.test"}
    for more in ({}, forwarded, {"Sec-Fetch-Site": "cross-site"}):
        status, text = owner.request("api/table", b"{}", {"Origin": "http://other.test", **more})
        assert (status, text) == (403, "Requests from other sites are refused.")


def test_no_redirect_leads_past_the_proxy(owner):
    assert owner.request("challenge/")[0] == 404


def test_qr_codes_are_for_the_owner(served):
    assert "<svg" in served.owner().request("qr?link=a")[1]
    assert served.owner().request("qr?link=" + "a" * 5000)[0] == 400
    assert Client(served.address("/"), "").request("qr?link=a")[0] == 403


def test_a_dropped_client_prints_no_traceback(tmp_path):
    with serving(tmp_path) as served:  # which looks for one as it ends
        link = urlsplit(served.link)
        cookie = f"bj-owner-{link.port}={link.query.removeprefix('token=')}.browser"
        head = (
            f"POST /api/table HTTP/1.1\r\nHost: {link.netloc}\r\nCookie: {cookie}\r\n"
            "Content-Type: application/json\r\nContent-Length: 9\r\nExpect: 100-continue\r\n\r\n"
        )
        with socket.create_connection((link.hostname, link.port)) as client:
            client.sendall(head.encode())
            assert b"100 Continue" in client.recv(100)
        assert "step" in served.owner().ask()


def entry(address, ptp=None):
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    return SimpleNamespace(family=family, address=address, ptp=ptp)


@pytest.mark.parametrize(
    ("bound", "own", "for_guests"),
    [
        ("127.0.0.1", "127.0.0.1", None),
        ("::1", "[::1]", None),
        ("0.0.0.0", "127.0.0.1", "http://192.0.2.7:8000/"),
        ("::", "[::1]", "http://[2001:db8::7]:8000/"),
        ("192.0.2.9", "192.0.2.9", "http://192.0.2.9:8000/"),
    ],
)
def test_the_addresses_of_a_listener(monkeypatch, bound, own, for_guests):
    interfaces = {
        "lo": [entry("127.0.0.1"), entry("::1")],
        "tun0": [entry("198.51.100.2", ptp="198.51.100.1")],
        "wlan0": [entry("fe80::7%wlan0"), entry("2001:db8::7"), entry("192.0.2.7")],
    }
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: interfaces)
    reach = Reach(ip_address(bound), 8000)
    assert reach.own_address == f"http://{own}:8000/"
    assert reach.for_the_page() == {"address": for_guests, "listensFurther": bool(for_guests)}


def test_a_machine_on_no_network_has_no_address_for_guests(monkeypatch):
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: {"lo": [entry("127.0.0.1")]})
    reach = Reach(ip_address("0.0.0.0"), 8000)
    assert reach.for_the_page() == {"address": None, "listensFurther": True}
