import pytest

from sourcebook.sources.addresses import is_allowed, is_public

NOT_PUBLIC = """127.0.0.1 127.9.9.9 0.0.0.0 10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.1 169.254.169.254
100.64.0.1 100.100.100.200 168.63.129.16 192.0.0.192 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255
:: ::1 fe80::1 fe80::1%eth0 fc00::1 fd00:ec2::254 fec0::1 ff02::1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::10.0.0.1
64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1 localhost 2130706433 0x7f.1"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize(
    "address", ["93.184.216.34", "172.32.0.1", "2606:2800::1", "::ffff:8.8.8.8", "64:ff9b::808:808"]
)
def test_public(address):
    assert is_public(address)


@pytest.mark.parametrize(
    ("host", "port", "allowed"),
    [
        ("wiki.corp", 8080, True),
        ("wiki.corp.", 80, True),
        ("wiki.corp.example", 80, False),
        ("a.intra.test", 443, True),
        ("notintra.test", 443, False),
        ("10.0.0.5", 81, True),
        ("10.0.0.5", 82, False),
        ("::1", 81, True),
    ],
)
def test_named_hosts(host, port, allowed):
    assert is_allowed(host, port, ["Wiki.Corp", "*.intra.test", "10.0.0.5:81", "[::1]:81"]) == allowed
