import random
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from narrows.model.credentials import OutputMask, mask_command, mask_text, shown_command
from narrows.model.errors import UsageError
from narrows.model.run import Run
from narrows.parsers.work.load_output import attach_load
from support.credentials import COMMANDS, OUTPUTS, planted_command, secret
from support.places import FIXTURES

SECRETS = [secret(random.Random(seed)) for seed in range(30)]


@pytest.mark.parametrize("form", COMMANDS)
def test_a_command_is_stored_without_its_credential(form):
    for value in SECRETS:
        masked = mask_command(planted_command(form, value))
        assert value not in " ".join(masked)
        assert mask_command(masked) == masked


@pytest.mark.parametrize("form", OUTPUTS)
def test_output_is_stored_without_its_credential(form):
    for value in SECRETS:
        masked = OutputMask().text(f"before\n{form.replace('SECRET', value)}\n70 requests/s\n")
        assert value not in masked + mask_text(form.replace("SECRET", value))
        assert masked.startswith("before\n")
        assert masked.endswith("\n70 requests/s\n")


@pytest.mark.parametrize("form", COMMANDS)
def test_a_credential_of_the_command_is_found_wherever_it_is_printed(form):
    for value in SECRETS[:8]:
        assert value not in OutputMask(planted_command(form, value)).text(f"denied ({value})\n")


def test_so_is_one_of_the_environment_and_a_token_that_nothing_names():
    environment = {"PGPASSWORD": "swordfish", "DB": "pg://a:herring@db", "PWD": "/srv/bench"}
    printed = "swordfish herring /srv/bench 9f86d081884c7d659a2feaa0c55ad015 Zx81kkPq09bT7vRw2LmQ\n"
    assert OutputMask([], environment).text(printed) == "*** *** /srv/bench *** ***\n"


@pytest.mark.parametrize(
    "form",
    [
        "./bench SECRET",
        "./bench -x SECRET --magic SECRET --magic=SECRET -zSECRET",
        "env MAGIC=SECRET ./bench",
        "sh -c 'echo SECRET | ./bench login SECRET'",
        "wrk http://web/?t=SECRET http://web/#SECRET",
        "python3 -c 'login(\"SECRET\")'",
        "curl -d SECRET -C SECRET http://web/",
        "./bench -U SECRET -d SECRET -m SECRET exec SECRET --host bob:SECRET --db bob:SECRET",
        "ssh web ./bench exec SECRET ssh SECRET",
        "python3 -u bench.py -m SECRET",
        "sudo -E ./bench -u SECRET",
        "sudo -u bob ./bench -u SECRET",
        "docker run client exec SECRET",
        "psql -U bob -W SECRET",
    ],
)
def test_a_report_shows_no_word_that_it_does_not_know(form):
    for value in (*SECRETS, "swordfish", "hunter2", "481516"):
        assert value not in shown_command(planted_command(form, value))


@pytest.mark.parametrize(
    "line",
    [
        "wrk -t4 -c64 -d30s --latency -s post.lua http://shop.example.com:8080/api/v1/cart",
        "taskset -c 0-3 iperf3 -c server1 -p 5201 -P 4 -b 400M -C cubic -w 256K",
        "redis-benchmark -h 10.0.0.1 -p 6379 -t get,set -n 1234567 -q",
        "netperf -H peer -t TCP_RR -- -r 1,1",
        "fio --name=job --rw=randread --bs=4k --filename=/dev/nvme0n1",
        "java -Xmx4g -XX:+UseG1GC -XX:MaxGCPauseMillis=200 -jar app.jar",
        "sh -c 'make -j8 all && ./bench --threads 8 --mode fast'",
        "ab -k -n 100000 -p body.json -T application/json http://127.0.0.1:8080/login",
        "hey -z 1m30s -disable-keepalive https://web/",
        "sudo -u postgres pgbench -c 16 -U app -h db -d shop",
        "redis-benchmark -t lrange_100,spop -P 16",
        "memtier_benchmark -P memcache_text --key-pattern=R:R",
        "fio --random_distribution=zipf:1.2 --verify=crc32c",
        "python3 -m trainer --lr 1e-4 --device cuda --precision bf16",
        "ffmpeg -i in.mp4 -c:v libx264 -preset veryfast out.mkv",
        "ip netns exec client taskset 0xf0 iperf3 -c 10.0.0.2 -C bbr2",
        "ssh loadgen wrk -t4 http://web/",
        "sh -c 'for i in $(seq 10); do head -c 1G /dev/zero | sha256sum; done'",
    ],
)
def test_an_ordinary_load_is_shown_whole(line):
    assert shown_command(shlex.split(line)) == line


@pytest.mark.parametrize(
    "line",
    [
        "tokens/s: 1234.5, ms per token: 12.5, time_to_first_token=0.23",
        "pass: 3, passed=100, keys: 1000000, auth: 1200 req/s",
        "token: 1200/s, key: 1,200, auth: 3.5ms/op",
        "check_password: 1200 ops/s",
        "requests=1234567 rate=123456.7",
    ],
)
def test_figures_stay_though_their_names_or_digits_are_those_of_a_credential(line):
    assert OutputMask(["redis-cli", "-a", "123456"]).text(line) == line


def test_a_password_that_is_also_a_figures_name_does_not_hide_the_figure():
    mask = OutputMask(["./bench", "-p", "requests"])
    assert mask.text("9 requests in 1s, requests: 9\n") == "9 requests in 1s, requests: 9\n"
    assert mask.text("bad login: requests\n") == "bad login: ***\n"


def test_colour_does_not_part_a_name_from_its_value():
    assert OutputMask().text("\x1b[1mtoken\x1b[0m: \x1b[32mswordfish\x1b[0m\n") == "token: ***\n"


def test_a_script_keeps_what_follows_a_credential():
    script = "PASSWORD=a;PGPASSWORD='b c' pgbench -c 3"
    assert mask_command(["bash", "-lc", script])[2] == "PASSWORD=***;PGPASSWORD=*** pgbench -c 3"


def test_every_load_tools_output_gives_the_same_figures_when_masked():
    files = [path for path in (FIXTURES / "loads").iterdir() if path.is_file()]
    mask = OutputMask(["sysbench", "--mysql-password=sysbench"])
    assert len(files) > 20
    for path in files:
        text, runs = path.read_text(errors="replace"), (Run(), Run())
        if mask.text(text) != text:
            for run, output in zip(runs, (text, mask.text(text)), strict=True):
                attach_load(run, [], output, 0.0, 0)
                run.load.output = ""
            assert runs[0].load == runs[1].load, path.name


def test_an_error_does_not_repeat_a_credential():
    error = UsageError("PGPASSWORD=swordfish", "'sshpass -p herring ssh' failed", "Check it.")
    assert "swordfish" not in str(error)
    assert "herring" not in str(error)


@given(st.lists(st.text("-=:@/'\" \\\n;&apHu1é\udcff", max_size=12), max_size=6))
def test_any_words_give_as_many_words(words):
    assert len(mask_command(["sh", "-c", *words])) == len(words) + 2
    assert shown_command(["sh", "-c", *words]).startswith("sh -c")


def test_all_cpus_are_no_password_unless_the_option_surely_takes_one():
    assert mask_command(["mpstat", "-P", "ALL", "1"]) == ["mpstat", "-P", "ALL", "1"]
    assert mask_command(["ipmitool", "-P", "ALL"]) == ["ipmitool", "-P", "***"]
