"""A uperf profile. It says what a run was to do, and holds no result."""

import re
from xml.etree import ElementTree

from narrows.model.errors import InputError
from narrows.model.quantities import SECONDS_IN
from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.command_line import amount
from narrows.parsers.formats.reading import showing

# Only this element is parsed, so a document type, and with it any entity, is never read.
_PROFILE = re.compile(r"<profile\b.*</profile>", re.S)
_SENDS = {"write", "send", "sendto", "sendfile", "sendfilev"}
_RECEIVES = {"read", "recv"}
_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?)([num]?)s?")  # a bare m is milliseconds


def _results(document: Document) -> common.Results:
    element = _PROFILE.search(document.text)
    try:
        profile = ElementTree.fromstring(element[0] if element else "")
    except (ElementTree.ParseError, ValueError) as error:
        cause = f"this uperf profile is not well-formed XML ({error})"
        raise InputError(document.name, cause, "Give the whole file.") from error
    flowops, transactions = list(profile.iter("flowop")), list(profile.iter("transaction"))
    kinds = {flowop.get("type", "").lower() for flowop in flowops}
    options = [re.findall(r"(\w+)=(\S+)", flowop.get("options", "")) for flowop in flowops]
    # $name is filled in from the environment of the run, which is not known here.
    stated = {
        name: value for pairs in reversed(options) for name, value in pairs if "$" not in value
    }
    groups = [group.get("nthreads") or group.get("nprocs") for group in profile.iter("group")]
    strands = [amount(count, 1000) for count in groups]
    load = Load(tool="uperf", peer=stated.get("remotehost"))
    load.streams = common.whole(common.sum_of(strands)) if all(strands) else None
    load.message_bytes = amount(stated.get("size"), 1024)
    protocol = stated.get("protocol", "").lower()
    load.protocol = "tcp" if protocol == "tcp" else "udp" if protocol == "udp" else None
    sends, receives = kinds & _SENDS, kinds & _RECEIVES
    if sends or receives:
        load.direction = "both" if sends and receives else "send" if sends else "receive"
    # Groups run side by side, and the transactions of a group one after another.
    lengths = [common.sum_of(map(_seconds, group.iter("transaction"))) for group in profile]
    load.seconds = max(filter(None, lengths), default=None)
    load.details = common.known(
        transactions=len(transactions),
        flowops=len(flowops),
        window_bytes=amount(stated.get("wndsz"), 1024),
    )
    return [common.Result(load)]


def _seconds(transaction: ElementTree.Element) -> float | None:
    match = _DURATION.fullmatch(transaction.get("duration", "").lower())
    return float(match[1]) * SECONDS_IN[match[2] + "s"] if match else None


FORMAT = common.load_format(
    "uperf profile", "the XML given to uperf -m", showing("<flowop", "<profile"), _results
)
