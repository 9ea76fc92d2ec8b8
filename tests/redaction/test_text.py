import shlex

import pytest

from narrows.analyzers.graph.signs import signs_in
from narrows.model.devices import device_kind, is_port_name
from narrows.model.inventory import Nic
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
        ("3C:FD:FE:A1:B2:C3 enx3cfdfea1b2c3", "02:00:00:00:00:01 name1"),
        ("3c-fd-fe-a1-b2-c3 3cfd.fea1.b2c3", "02:00:00:00:00:01 02:00:00:00:00:01"),
        ("root=UUID=0a1b2c3d-1111-2222-3333-444455556666", "root=UUID=id-1"),
        ("ip-172-29-41-9 172.029.041.009", "ip-198.18.0.1 198.18.0.1"),
        ("2a02:26f0:beef::79.5201", "2001:db8::1.5201"),
        ("from zorblat.co.za and load.test.svc", "from name1 and name2"),
        ("user@server ran /export/home/mina/x", "name1 ran /path-1/path-2/path-3/path-4"),
        ("Serial Number: CZ2041ABCD or 20417788", "Serial Number: name1 or name2"),
        ("see http://bob:s3cr3t@shop/cart.", "see name1."),
        ("file C:\\Users\\load", "file name1"),
    ],
)
def test_identifiers_are_replaced(text, expected):
    assert Redactor().wording.sentence(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "0000:3b:00.0 at 12:34:56 on 127.0.0.1, ::1 and 0.0.0.0, mask 255.255.255.0",
        "net.ipv4.tcp_rmem of eth0 went from 4096 to 1,048,576; see docs/reference/formats.md.",
        "00:00:00:00:00:00 9.41 Gbit/s 0.00-10.00",
    ],
)
def test_what_only_looks_like_one_stays(text):
    assert Redactor().wording.sentence(text) == text


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (
            "iperf3 -c db7 -uR -b 1.5G -P8 --title=Q3-plan",
            "iperf3 -c host-1 -uR -b 1.5G -P8 --title=arg-1",
        ),
        (
            "/home/mina/bin/fio --rw=randread --directory=/srv/x",
            "fio --rw=randread --directory=arg-1",
        ),
        ("netperf -H 10.0.0.7 -t TCP_RR -- -r 1,1", "netperf -H 198.18.0.1 -t TCP_RR -- -r 1,1"),
        (
            "./mine --password 123456 -phunter2 TOKEN=99",
            "program-1 --password arg-1 -parg-2 TOKEN=arg-3",
        ),
        ("taskset -c 1 ./mine 4711 --zorblat", "taskset -c 1 arg-1 arg-2 --name1"),
        ("redis-benchmark -a 4711 -n 100", "redis-benchmark -a arg-1 -n 100"),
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
    redacted = Redactor()({"inventory": inventory})["inventory"]
    inventory["nics"]["eth0"]["attributes"]["serial"] = "serial-1"
    assert redacted == {**inventory, "hostname": "host-1"}


def test_a_port_that_the_load_names_keeps_its_name_elsewhere():
    host = {"nics": {"eth0": {}}, "irqs": {"9": {"name": "eth0-TxRx-0", "device": "eth0"}}}
    redacted = Redactor()({**host, "command": ["iperf3", "--bind-dev", "eth0"]})
    assert redacted == {**host, "command": ["iperf3", "--bind-dev", "arg-1"]}


def test_a_sweep_over_hosts_has_them_replaced_in_its_parameters():
    points = [Point({"HOST": name}, [small_vm(name)]) for name in ("osprey", "kestrel")]
    sweep = Redactor()(Sweep("/home/mina/osprey", ["HOST"], points))
    assert [point.parameters for point in sweep.points] == [{"HOST": "host-1"}, {"HOST": "hostb-2"}]
    assert sweep.points[1].runs[0].inventory.hostname == "hostb-2"
    assert (sweep.name, sweep.parameters) == ("name1", ["HOST"])


def test_a_sweeps_amounts_stay_and_other_labels_go():
    run = small_vm("osprey")
    run.labels = {"conns": "8", "ticket": "4711"}
    sweep = Redactor()(Sweep("s", ["conns", "pin"], [Point({"conns": "8", "pin": "77"}, [run])]))
    assert sweep.points[0].parameters == {"conns": "8", "pin": "label-1"}
    assert list(sweep.points[0].runs[0].labels.values()) == ["8", "label-2"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("nginx", "nginx"),
        ("redis-benchmark", "redis-benchmark"),
        ("gunicorn: zorbl", "gunicorn: name1"),
        ("pumazorblat", "puma"),
        ("ksoftirqd/3", "ksoftirqd/3"),
        ("server", "program-1"),
    ],
)
def test_a_program_keeps_only_what_its_advice_depends_on(name, expected):
    assert Redactor().program(name) == expected


@pytest.mark.parametrize(
    ("symbol", "expected"),
    [
        ("deflate", "deflate"),
        ("libz.so.1", "libz.so.1"),
        ("zorblat::ZorblatHandshakeQuux", "name2::Handshake"),
        ("price_of_order", "code-1"),
    ],
)
def test_a_function_keeps_only_what_makes_it_a_known_cost(symbol, expected):
    assert Redactor().names.symbol(symbol) == expected


def test_a_function_that_shows_two_costs_keeps_both():
    symbol = "com.fasterxml.jackson.databind.ser.BeanSerializerFactory.zorblat"
    kept = Redactor().names.symbol(symbol)
    assert "zorblat" not in kept and len(signs_in(kept)) == len(signs_in(symbol)) == 2


def test_an_authors_plain_words_stay():
    text = "Zebras raise p99 at 25Gbit/s on zorblat7, see wiki.zorblat.dk"
    assert Redactor().wording.authored(text) == "Zebras raise p99 at 25Gbit/s on name1, see name2"


@pytest.mark.parametrize(
    "name", ["bond0.10", "zorb0.7", "bondzorb", "br-zorb", "calizorb12", "tapzorb", "zorbmgmt"]
)
def test_an_interfaces_stand_in_is_of_the_same_kind(name):
    host = Redactor()({"nics": {name: {}}, "irqs": {"9": {"device": name}}})
    (alias,) = host["nics"]
    assert "zorb" not in alias
    assert host["irqs"]["9"]["device"] == alias
    assert device_kind(alias, Nic()) == device_kind(name, Nic())
    if device_kind(name, Nic()) == "port":  # only then is it asked
        assert is_port_name(alias) == is_port_name(name)


def test_a_stored_fix_keeps_its_figures():
    told = ["tc qdisc change dev eth0 handle 80a3: tbf rate 57000000bit", "echo fe > x", "5 Mbit/s"]
    assert Redactor()(told) == told
