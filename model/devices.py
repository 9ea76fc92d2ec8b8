"""What kind of device an interface is: by the kernel's word, its driver, or its name."""

import re
from typing import Literal

from narrows.model.inventory import Nic

# A port has a wire or a hypervisor behind it, and a vf is one function of a port's card.
# A synthetic device is Hyper-V's, which hands its traffic to a VF when it has one.
DeviceKind = Literal[
    "port", "vf", "synthetic", "bond", "team", "vlan", "macvlan", "bridge", "tunnel", "veth",
    "tap", "mirror", "loopback",
]  # fmt: skip

# The kernel's kinds and drivers, and then the names that tools and distributions give.
_KINDS: dict[DeviceKind, tuple[str, str]] = {
    "loopback": ("loopback", r"lo0?"),
    "vlan": (r"vlan|dsa|802\.1Q.*|8021q", r"(?!flannel\.).+\.\d{1,4}|vlan\d+"),
    "bond": ("bond|bonding", r"bond\w*|aggr\d+"),
    "team": ("team", r"(?:nm-)?team\w*"),
    "macvlan": ("(?:mac|ip)v(?:lan|tap)|macsec", r"(?:mac|ip)v(?:lan|tap)\w*|vnic\d+"),
    "bridge": (
        "bridge|openvswitch",
        r"br\d+|br-.+|(?:vir|vm|lx[cd]|xen|ovs|c|pod|incus)br\d+|fwbr\w+|qbr\S+|bridge\d+|docker\w+|cni\d+"
        r"|cni-podman\d+|podman\d+|ovs-system|ovn-\S+|kube-bridge|weave|cilium_(?:host|net)",
    ),
    "tunnel": (
        "vxlan|geneve|wireguard|ipip|sit|(?:ip6)?gre(?:tap)?|ip_gre|ip6tnl|vti6?|xfrm",
        r"vxlan\S*|genev\S*|flannel\S+|cilium_(?:vxlan|geneve|wg\d)|wg\S*|tunl\d+|gre(?:tap)?\d+"
        r"|sit\d+|vti\d+|tailscale\d+|tun\S*|ppp\d+|ipsec\d+|nebula\d+|zt\w{8}",
    ),
    "veth": (
        "veth|netkit",
        r"(?:veth|cali|lxc|azv|gke|fw(?:pr|ln)|qv[bo])\S*|eni[0-9a-f]{8,}",
    ),
    "tap": ("tun|mlx5e_rep", r"tap\S+|vnet\d+|vif\d+\.\d+"),
    "mirror": ("ifb|dummy|nlmon|vrf", r"ifb\S*|dummy\d+|kube-ipvs\d|nodelocaldns"),
    "synthetic": ("hv_netvsc|net_failover", "(?!)"),
    "vf": ("iavf|i40evf|ixgbevf|igbvf|mana|nfp_netvf", r"en\w+\dv\d+|enP\d+(?:p\d+)?s\d+(?:np\d)?"),
}
_BY_DRIVER = {kind: re.compile(drivers) for kind, (drivers, _) in _KINDS.items()}
# Xen's vif1.0 is no VLAN.
_BY_NAME = {kind: re.compile(_KINDS[kind][1]) for kind in ("tap", *_KINDS)}
_PORT_NAME = re.compile(r"(?:eth|em|ib|wl|p\d+p)\w*\d|en[opsxdPX]\w+|[a-z0-9]{2,8}[a-z]\d{1,2}")


def is_port_name(name: str) -> bool:
    """Whether the kernel, udev or a Unix would give a port this name."""
    return bool(_PORT_NAME.fullmatch(name))


def stated_kind(nic: Nic) -> DeviceKind | None:
    """None where the input says nothing of it."""
    for word in filter(None, (nic.kind, nic.driver or nic.probable_driver)):
        for kind, pattern in _BY_DRIVER.items():
            if pattern.fullmatch(word):
                return kind
    if nic.bond_mode:
        return "bond"
    if nic.function_of:
        return "vf"
    return "port" if (nic.driver or nic.probable_driver or nic.pci) and not nic.lower else None


def device_kind(name: str, nic: Nic) -> DeviceKind:
    named = (kind for kind, pattern in _BY_NAME.items() if pattern.fullmatch(name))
    # AIX and Solaris join ports under names like any other's.
    return stated_kind(nic) or next(named, "bond" if nic.lower else "port")
