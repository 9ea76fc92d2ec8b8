<?xml version="1.0"?>
<!-- Each connection has one request in flight. Set host, conns, size and seconds (as 30s). -->
<profile name="narrows-tcp-request-reply">
  <group nthreads="$conns">
    <transaction iterations="1">
      <flowop type="connect" options="remotehost=$host protocol=tcp tcp_nodelay"/>
    </transaction>
    <transaction duration="$seconds">
      <flowop type="write" options="size=$size"/>
      <flowop type="read" options="size=$size"/>
    </transaction>
    <transaction iterations="1">
      <flowop type="disconnect"/>
    </transaction>
  </group>
</profile>
