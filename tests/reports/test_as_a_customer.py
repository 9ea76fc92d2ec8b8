"""What a customer would send back: each test is a kind of fault in the report of a recorded run."""

import io
import re
from dataclasses import replace
from functools import cache

import pytest
from pypdf import PdfReader

import narrows
from narrows.analyzers.diagnose import diagnose
from narrows.analyzers.diagnosis import JOB, Finding, Inside
from narrows.parsers.load import load_inputs
from narrows.reports.html import Style, render
from narrows.reports.html.headline import key_figures
from narrows.reports.html.host import Host
from narrows.reports.html.pdf import render_pdf
from narrows.reports.html.wording import function_name
from narrows.reports.work_text import span
from support.places import FIXTURES, SAMPLES
from support.reports import assert_well_formed, page_one, sections_of, text_of

WEB_RUNS = ("jvm_small_heap", "tier3_db_index", "haproxy_maxconn", "jvm_conn_pool")


@cache
def diagnosed(path):
    return diagnose(load_inputs([str(path)]))


def stack(name):
    return diagnosed(SAMPLES / "stacks" / f"{name}-broken.narrows")


@cache
def page_of(name):
    return render(stack(name))


@pytest.mark.parametrize("name", WEB_RUNS)
def test_a_sound_web_run_carries_no_caution_and_no_other_runtimes_words(name):
    assert_well_formed(page_of(name))
    assert "Bear in mind" not in page_one(page_of(name))
    assert not re.search(r"interfaces carried|Node\.js|\.NET", text_of(page_of(name)))


@pytest.mark.parametrize(
    "name", ["stacks/jvm_synchronized", "stacks/go_mutex_io", "servers/mutex-short"]
)
def test_a_named_lock_takes_most_of_the_split_of_time_and_is_not_ruled_out(name):
    host = Host(diagnosed(SAMPLES / f"{name}-broken.narrows"))
    assert "lock" in host.diagnosis.verdict.summary
    assert sum(row.parts[0] for row in host.time_split.chart.rows if "lock" in row.label) > 0.5
    assert "app-lock" not in {entry.kind for entry in host.bearing.ruled_out}


def test_full_cpus_are_headed_by_the_work_that_fills_them():
    page = page_of("tier3_db_index")
    assert "The limit: the CPUs, busy with scanning tables" in page_one(page)
    assert "scans tables" in text_of(page[page.index('id="evidence"') : page.index('id="time"')])
    assert "spread evenly" not in text_of(page)
    assert "busy with" not in page_one(page_of("go_maxprocs"))


def test_a_pool_is_not_followed_by_code_that_has_no_part_in_it():
    assert stack("jvm_conn_pool").hotspots
    assert "code" not in sections_of(page_of("jvm_conn_pool"))


def test_no_step_of_the_ladder_ends_at_the_old_size_of_a_pool_that_it_raised():
    now, *later = stack("jvm_conn_pool").ladder
    assert later
    assert now.limit not in {rung.limit for rung in later}


def test_instances_of_one_template_keep_names_of_their_own():
    names = [function_name(one.symbol) for one in Host(stack("jvm_small_heap")).hot_code]
    assert len(set(names)) == len(names) > 3


def test_a_program_with_nothing_to_show_gets_no_section():
    bare = Inside("haproxy", ["HAProxy"], {}, {"runtime.threads": {"lock": 0.0}}, {}, [], [])
    assert "insides" in sections_of(page_of("haproxy_maxconn"))
    assert "insides" not in sections_of(render(replace(stack("haproxy_maxconn"), insides=[bare])))


def test_a_load_that_prints_no_latency_gets_that_of_its_calls():
    diagnosis = stack("haproxy_maxconn")
    keys = key_figures(replace(diagnosis, work=replace(diagnosis.work, latency={})))
    assert keys[-1].label == "99th percentile"
    assert keys[-1].note.endswith("timed on the host")


def test_lost_packets_are_not_charged_to_the_server_or_cured_by_capacity():
    text = text_of(page_of("paced_loss"))
    assert "It assumes that this cause goes" in text
    assert not re.search("gosvc, its own time|The marks beneath| sh 0 CPUs", text)
    assert "It assumes twice the capacity" in stack("paced_high_use").findings[0].assumptions


def test_a_healthy_run_gives_its_room_and_no_plan():
    page = page_of("healthy_go_paced")
    assert re.search(r"first limit is expected at [\d,]+ to [\d,]+ requests/s", page_one(page))
    assert "plan" not in sections_of(page)


def test_a_full_bar_that_was_ruled_out_says_so_though_no_limit_is_named():
    page = render(diagnosed(FIXTURES / "pastes" / "iostat-one-block.txt"))
    assert "100% Not the cause" in page_one(page)


def test_a_disks_rate_is_given_in_bytes_and_its_throughput_field_stays_in_bits():
    diagnosis = diagnosed(FIXTURES / "prometheus" / "disk.dump.gz")
    assert "Reached 2.99 GB/s" in page_one(render(diagnosis))
    assert "bit/s" not in text_of(render(diagnosis))
    assert diagnosis.throughput[:2] == (8 * diagnosis.work.rate, "bit/s")


def test_a_disks_target_is_given_in_bytes_too():
    run = narrows.load(FIXTURES / "prometheus" / "disk.dump.gz")
    diagnosis = narrows.diagnose(run, target="6GB/s")
    text = text_of(render(diagnosis))
    assert "Can it carry 6 GB/s?" in text and "the measured 2.99 GB/s" in text
    assert "bit/s" not in text
    assert (diagnosis.capacity.target, diagnosis.capacity.unit) == (48e9, "bit/s")


def recorded(name):
    return diagnosed(next(SAMPLES.glob(f"rounds/*/{name}-broken.narrows")))


@pytest.mark.parametrize("name", ["nginx_limit_req", "batch_backup_read_limit"])
def test_a_set_limit_on_an_idle_host_has_a_full_bar_and_no_profile_or_packet_costs(name):
    page = render(recorded(name))
    assert re.search(r"(9[5-9]|100)% Limit", page_one(page))
    assert "code" not in sections_of(page)
    assert "Cycles per" not in text_of(page)


def test_a_helper_stands_behind_the_program_that_feeds_it():
    edges = recorded("squid_rewrite_children").edges
    assert [one.source for one in edges if one.target == "program:rewrite.pl"] == ["program:squid"]


def test_stalls_are_not_divided_by_a_mean():
    assert "time" not in sections_of(render(recorded("paced_jetty_full_gc")))


def test_segments_that_arrived_twice_are_not_called_lost():
    diagnosis = recorded("two_faults_pg_connect_quota")
    assert not diagnosis.stands_out[1:] and "find-loss" not in {f.id for f in diagnosis.findings}


def test_a_queue_does_not_fix_the_ceiling_of_the_window_behind_it():
    diagnosis = diagnosed(SAMPLES / "sweep" / "conns=6.run1.narrows")
    assert diagnosis.next.kind == "socket-buffer" and diagnosis.next.gain[1] > 2


def test_a_jobs_range_says_elapsed_once():
    assert span((1 / 1.3, 1 / 0.9), JOB) == "900 ms to 1.3 s elapsed"


def test_page_one_breaks_no_command_inside_a_word():
    steps = (
        f"{'a ' * shift}`narrows record --host SERVER --under-test web`" for shift in (9, 14, 22)
    )
    findings = [
        Finding(f"f{n}", "Do it", "Seen", "Why", steps=[one]) for n, one in enumerate(steps)
    ]
    pdf = render_pdf(replace(stack("haproxy_maxconn"), findings=findings), Style())
    words = PdfReader(io.BytesIO(pdf)).pages[0].extract_text(extraction_mode="layout").split()
    assert [words.count(word) for word in ("record", "--host", "--under-test")] == [3, 3, 3]
    assert words.count("narrows") == 4  # one is in the running foot


@pytest.mark.parametrize("path", sorted((SAMPLES / "reports").iterdir()), ids=lambda one: one.name)
def test_a_sample_report_has_a_one_page_summary_its_provenance_and_no_home_folder(path):
    if path.suffix == ".pdf":
        pages = [page.extract_text() for page in PdfReader(path).pages]
        assert "Contents" in pages[0]
        text = " ".join(" ".join(pages).split())
    else:
        text = text_of(path.read_text(encoding="utf-8"))
    assert f"Data {path.name.partition('-')[0]}" in text
    assert not re.search(r"/(work|home|root)/", text)
