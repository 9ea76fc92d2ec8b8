import shlex

import pytest

from narrows.model.sweep import Point, Sweep
from narrows.redaction.redactor import Redactor
from support.reports import small_vm


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("10.1.2.3:5201 to 10.1.2.9.", "198.18.0.1:5201 to 198.18.0.2."),
        ("10.1.2.3 172.16.0.1 10.1.2.3/24", "198.18.0.1 198.18.1.1 198.18.0.1/24"),
        (
            "[fd00:7::5]:80 fd00:7:0::5 fe80::1%eth0",
            "[2001:db8::1]:80 2001:db8::1 2001:db8:0:1::1%eth0",
        ),
        ("fd00:7::5:52010", "2001:db8::1:52010"),
        ("peer:fd00:7::5: refused", "peer:2001:db8::1: refused"),
        ("::ffff:10.1.2.3", "::ffff:198.18.0.1"),
        ("3C:FD:FE:A1:B2:C3 enx3cfdfea1b2c3", "02:00:00:00:00:01 enx020000000001"),
        ("3c-fd-fe-a1-b2-c3 3cfd.fea1.b2c3", "02:00:00:00:00:01 02:00:00:00:00:01"),
        ("root=UUID=0a1b2c3d-1111-2222-3333-444455556666", "root=UUID=id-1"),
        ("db7.corp.example.com and DB7, not db70", "host-1 and host-1, not db70"),
        ("ssh mina@gate3 ls /home/mina/x", "ssh user-1@host-1 ls /home/user-1/x"),
        ("Serial Number: CZ2041ABCD", "Serial Number: serial-1"),
        ("http://bob:s3cr3t@shop/cart", "http://user-1:secret-1@host-1/cart"),
    ],
)
def test_identifiers_are_replaced(text, expected):
    assert Redactor().free_text(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "0000:3b:00.0 at 12:34:56 on 127.0.0.1, ::1 and 0.0.0.0, mask 255.255.255.0",
        "net.ipv4.tcp_rmem std::add mlx5_comp0@pci:0000:3b:00.0 getty@tty1.service",
        "00:00:00:00:00:00 9.41 Gbits/sec 0.00-10.00 run.sh",
    ],
)
def test_what_only_looks_like_one_stays(text):
    assert Redactor().free_text(text) == text


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (
            "iperf3 -c db7 -uR -b 1.5G -P8 --title=Q3-plan",
            "iperf3 -c host-1 -uR -b 1.5G -P8 --title=arg-1",
        ),
        (
            "/home/mina/bin/fio --rw=randread --filename=/srv/x",
            "fio --rw=randread --filename=arg-1",
        ),
        ("netperf -H 10.0.0.7 -t TCP_RR -- -r 1,1", "netperf -H 198.18.0.1 -t TCP_RR -- -r 1,1"),
        (
            "./mine --password 123456 -phunter2 TOKEN=99",
            "arg-1 --password arg-2 -parg-3 TOKEN=arg-4",
        ),
        ("sh -c 'iperf3 -c db7 & wait'", "sh -c 'iperf3 -c host-1 & wait'"),
        ("wrk -H 'Cookie: a=b' https://shop/x", "wrk -H arg-1 arg-2"),
    ],
)
def test_arguments_go_but_the_shape_of_the_load_stays(command, expected):
    redacted = Redactor()({"command": shlex.split(command)})
    assert shlex.join(redacted["command"]) == expected


def test_a_host_with_an_everyday_name_changes_no_term():
    inventory = {
        "hostname": "net",
        "kernel": "5.15.167.4",
        "settings": {"net.core.rmem_max": "212992"},
        "nics": {"eth0": {"driver": "virtio_net", "attributes": {"serial": "AB12"}}},
    }
    redacted = Redactor()(inventory)
    inventory["nics"]["eth0"]["attributes"]["serial"] = "serial-1"
    assert redacted == {**inventory, "hostname": "host-1"}


def test_a_port_that_the_load_names_keeps_its_name_elsewhere():
    host = {"nics": {"eth0": {}}, "irqs": {"9": {"name": "eth0-TxRx-0", "device": "eth0"}}}
    redacted = Redactor()({**host, "command": ["iperf3", "--bind-dev", "eth0"]})
    assert redacted == {**host, "command": ["iperf3", "--bind-dev", "arg-1"]}


def test_a_sweep_over_hosts_has_them_replaced_in_its_parameters():
    points = [Point({"HOST": name}, [small_vm(name)]) for name in ("osprey", "kestrel")]
    sweep = Redactor()(Sweep("/home/mina/osprey", ["HOST"], points))
    assert [point.parameters for point in sweep.points] == [{"HOST": f"host-{n}"} for n in (1, 2)]
    assert sweep.points[1].runs[0].inventory.hostname == "host-2"
    assert (sweep.name, sweep.parameters) == ("/home/user-1/host-1", ["HOST"])
