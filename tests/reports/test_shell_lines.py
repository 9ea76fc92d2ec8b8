import shlex
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from narrows.reports.html.shell_lines import condense, fold

WORDS = st.lists(st.text("ab/'\"\\ #$;=-", min_size=1, max_size=70), min_size=1, max_size=6)


def output_of(script):
    return subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=True).stdout


def pasted(folded):
    return "\n".join(line.strip() for line in folded.splitlines())


@given(WORDS)
def test_a_folded_command_runs_the_same(words):
    folded = fold("printf '[%s]' " + shlex.join(words), 30)
    assert max(map(len, folded.splitlines())) <= 30
    assert output_of(pasted(folded)) == "".join(f"[{word}]" for word in words)


@pytest.mark.parametrize(
    "command",
    [
        'echo "one two three four five six seven eight nine ten $((1 + 2))"',
        "echo one two three  # a remark that's far too long to fit on the line",
        "echo " + "a\\ b" * 20,
        "cat <<'END'\n" + "word " * 12 + "end\nEND",
    ],
)
def test_quotes_comments_escapes_and_here_documents_survive(command):
    assert output_of(pasted(fold(command, 30))) == output_of(command)


def test_many_numbered_writes_become_a_loop_that_writes_the_same(tmp_path):
    for irq in range(40):
        (tmp_path / str(irq)).mkdir()
    writes = [f"echo {irq},8-9 > {tmp_path}/{irq}/smp_affinity_list" for irq in range(40)]
    condensed = condense(["true", *writes])
    assert len(condensed) == 3
    output_of(pasted("\n".join(map(fold, condensed))))
    written = [(tmp_path / str(irq) / "smp_affinity_list").read_text() for irq in range(40)]
    assert written == [f"{irq},8-9\n" for irq in range(40)]
    assert condense(writes[:3]) == writes[:3]
