"""What a function of the kernel is for, by its name."""

import re
from functools import lru_cache

from narrows.model.profile import Hotspot

_IDLE = re.compile(
    r"idle|safe_halt|mwait|cpu_halt|acpi_processor_ffh_cstate|cpu_do_wfi|^waitproc|io_wait_cpu"
)
_SEARCHES_FOR_IDLE_CPU = re.compile(r"select_idle|idle_cpu|newidle|idle_balance")
_INTERRUPT = re.compile(r"softirq|net_rx_action|napi_\w*poll|common_interrupt|handle_irq")
_LOCK_CODE = (
    r"spin_?lock|spin_unlock|_raw_(spin|read|write)_|osq_lock|spin_on_owner|optimistic_spin"
    r"|queued_(read|write)_lock|mutex_(vector_)?(enter|lock|delay|tryenter)|lock_set_spl"
    r"|pv_wait|kvm_wait|rwsem_down|krlock|^slock|lock_delay"
)
# The first match wins.
_CATEGORIES = {
    name: re.compile(pattern)
    for name, pattern in {
        "lock": _LOCK_CODE,
        "iommu": r"iommu|iova|smmu|dmar_|qi_(submit|flush)|domain_(mapping|unmap)|dma_pte|swiotlb",
        "checksum": r"csum|cksum|checksum",
        "copy": r"copy_(user|to_user|from_user|page|mc)|copy_(to|from)_iter|rep_movs|mem(cpy|move)"
        r"|copy(in|out)|bcopy|kcopy|copy_datagram|skb_datagram_iter|uiomove",
        "crypto": r"aes|gcm|ghash|chacha|poly1305|sha\d|crypto|^tls_|^esp\d?_|^xfrm",
        "netfilter": r"^_*(nf|nft|ipt|ip6t|xt|ebt|ip_set|ip_vs)_|conntrack|^expr_call_ops",
        "driver": r"^_*(mlx[45]e?|ice|i40e|iavf|ixgbe|igb|igc|e1000e?|bnxt|bnx2x?|tg3|ena|gve|efx"
        r"|virtnet|virtqueue|vring|vmxnet3|netvsc|mana|qede|cxgb4?|enic|nfp|veth|nxge|nvme|vp)_"
        r"|^iowrite",
        "scheduler": r"sched|pick_next|try_to_wake|ttwu|(en|de)queue_(task|entity)|update_curr"
        r"|update_load|task_switch|switch_(to|mm)|select_task|load_balance|psi_|^(swtch|disp)",
        "protocol": r"^_*(tcp|udp|ip|ip6|ipv[46]|inet6?|sock|sk|skb|net|netif|napi|dev|gro|eth|fib"
        r"|neigh|qdisc|sch|cubictcp|bbr|alloc_skb|kfree_skb|consume_skb|process_backlog|squeue)"
        r"(_|$)",
    }.items()
}


def category_of(spot: Hotspot) -> str:
    return _category(spot.symbol) if spot.kernel else "user"


@lru_cache(maxsize=2**14)
def _category(symbol: str) -> str:
    return next((name for name in _CATEGORIES if belongs_to(symbol, name)), "other-kernel")


def belongs_to(symbol: str, category: str) -> bool:
    return bool(_CATEGORIES[category].search(symbol))


def is_idle(spot: Hotspot) -> bool:
    return spot.kernel and _idles(spot.symbol)


@lru_cache(maxsize=2**14)
def _idles(symbol: str) -> bool:
    return bool(_IDLE.search(symbol)) and not _SEARCHES_FOR_IDLE_CPU.search(symbol)


def is_interrupt(spot: Hotspot) -> bool:
    return any(map(_INTERRUPT.search, (spot.symbol, *spot.callers)))
