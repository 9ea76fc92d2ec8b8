<?xml version="1.0"?>
<!-- This host receives over $conns TCP connections. Set host, conns, size and seconds (as 30s). -->
<profile name="narrows-tcp-receive">
  <group nthreads="$conns">
    <transaction iterations="1">
      <flowop type="connect" options="remotehost=$host protocol=tcp"/>
    </transaction>
    <transaction duration="$seconds">
      <flowop type="read" options="count=16 size=$size"/>
    </transaction>
    <transaction iterations="1">
      <flowop type="disconnect"/>
    </transaction>
  </group>
</profile>
