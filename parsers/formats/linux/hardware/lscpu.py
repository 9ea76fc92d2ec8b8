"""lscpu's summary: the model, the nodes, and as much of the layout as it proves."""

import re

from narrows.model.cpu_lists import cpus_from_list
from narrows.model.inventory import Cpu, Inventory
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import fields, integer, linux_format, whole_lines
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.signs import Opening, Signs
from narrows.parsers.text.numbers import decimal

# lscpu is translated: English, German, French, Spanish, Chinese and Japanese.
_LABELS = {
    "architecture": "Architecture|Architektur|Arquitectura|架构|アーキテクチャ",
    "count": r"CPU\(s\)|Processeur\(s\)|CPU",
    "online": r"On-line CPU\(s\) list|Liste der Online-CPU\(s\)|Liste de processeur\(s\) en ligne"
    r"|Lista de la\(s\) CPU\(s\) en línea|在线 CPU 列表|オンラインになっている CPU のリスト",
    "threads": r"Thread\(s\) (?:per core|pro Kern|par cœur)|Hilo\(s\) de procesamiento por núcleo"
    "|每个核的线程数|コアあたりのスレッド数",
    "sockets": r"(?:CPU s|S)ocket\(s\)|Sockel|«Socket\(s\)»|座|ソケット数",
    "model": "Model name|Modellname|Nom de modèle|Nombre del modelo|型号名称|モデル名",
    "hypervisor": "Hypervisor vendor|Hypervisor-Anbieter|Constructeur d.hyperviseur"
    "|Fabricante del hipervisor|超管理器厂商|ハイパーバイザのベンダー",
    "mhz": "CPU MHz",
    "top_mhz": "CPU max MHz",
    "least_mhz": "CPU min MHz",
    "nodes": r"NUMA node\(s\)|NUMA-Knoten|Nœud\(s\) NUMA|Modo\(s\) NUMA|NUMA 节点|NUMA ノード数",
}
# These count what the list of CPUs leaves out: offline CPUs, and nodes that have only memory.
_SETTINGS = {"count": "cpus.present", "threads": "cpus.threads_per_core", "nodes": "nodes"}
_NODE = re.compile(r"(?=.*NUMA)\D*([0-9]{1,4})\D*")


def _parse(document: Document) -> Reading:
    reading = Reading()
    inventory = reading.inventory
    rows = list(fields([line.replace("：", ":") for line in whole_lines(document, reading)]))
    values = {
        key: value
        for label, value in reversed(rows)
        for key, pattern in _LABELS.items()
        if re.fullmatch(pattern, label)
    }
    inventory.architecture = values.get("architecture")
    inventory.cpu_model = " ".join(values.get("model", "").strip("-").split()) or None
    inventory.hypervisor = values.get("hypervisor")
    # "CPU MHz" is the clock at that instant, so the model's own figure and the top come first.
    rated = re.search(r"@ ?(\d\.\d+) ?GHz", inventory.cpu_model or "")
    clock = values.get("top_mhz") or values.get("mhz", "")
    inventory.cpu_hz = float(rated[1]) * 1e9 if rated else _hertz(clock)
    inventory.cpu_seen_hz = _hertz(values.get("mhz", ""))
    inventory.cpu_min_hz = _hertz(values.get("least_mhz", ""))
    inventory.cpu_max_hz = _hertz(values.get("top_mhz", ""))
    inventory.cpus = {cpu: Cpu() for cpu in cpus_from_list(values.get("online", ""))}
    online = set(inventory.cpus)
    for label, value in rows:
        if node := _NODE.fullmatch(label):
            for cpu in cpus_from_list(value):
                if cpu in online or not online:
                    inventory.cpus.setdefault(cpu, Cpu()).node = int(node[1])
        elif label.startswith("Vulnerability "):
            name = label.removeprefix("Vulnerability ").lower().replace(" ", "_")
            inventory.settings[f"mitigation.{name}"] = value
    inventory.settings |= {name: values[key] for key, name in _SETTINGS.items() if key in values}
    inventory.cpu_count = len(online) or integer(values.get("count"))
    _lay_out(inventory, integer(values.get("sockets")), integer(values.get("threads")))
    return reading


def _hertz(megahertz: str) -> float | None:
    return (decimal(megahertz) or 0) * 1e6 or None


def _lay_out(inventory: Inventory, sockets: int | None, threads: int | None) -> None:
    """Which CPUs share a core is not shown, nor which nodes share a socket. `lscpu -e` has both."""
    nodes = sorted({cpu.node for cpu in inventory.cpus.values() if cpu.node is not None})
    cores: dict[int, int] = {}
    for cpu in inventory.cpus.values():
        if sockets == 1:
            cpu.socket = 0
        elif sockets == len(nodes) and cpu.node is not None:
            cpu.socket = nodes.index(cpu.node)
        if threads == 1 and cpu.socket is not None:
            cpu.core = cores[cpu.socket] = cores.get(cpu.socket, -1) + 1


FORMAT = linux_format("lscpu", "lscpu", rf"(?:{_LABELS['threads']}|CPU MHz)\s?[:：]", _parse)
SIGNS = Signs("lscpu", "instant", openings=(Opening(r"Architecture: +\S+\s*$", "marker"),))
