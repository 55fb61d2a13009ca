// SPDX-License-Identifier: GPL-2.0-only

// A router with HOSTS host routes and ROUTES prefixes, a bridge of MACS stations, and rewriting in egress.
#include "common.p4"
header app_h { bit<8> unused; }
HEADERS
struct meta_t { bit<12> vrf; bit<16> hop; }
INGRESS {
    action drop() { dp.drop_ctl = 1; }
    action route(bit<12> vrf) { m.vrf = vrf; }
    action bridge() { }
    table interfaces {
        key = { ig.ingress_port : ternary; h.eth.dst : ternary; } actions = { route; bridge; drop; } size = 512;
    }
    action via(bit<16> hop) { m.hop = hop; }
    table hosts { key = { m.vrf : exact; h.ip.dst : exact; } actions = { via; } size = HOSTS; }
    table routes { key = { m.vrf : exact; h.ip.dst : lpm; } actions = { via; drop; } size = ROUTES; }
    action rewrite(bit<48> mac) { h.eth.dst = mac; h.ip.ttl = h.ip.ttl - 1; }
    table hops { key = { m.hop : exact; } actions = { rewrite; } size = 16384; }
    action send(PortId_t port) { tm.ucast_egress_port = port; }
    action flood() { tm.mcast_grp_a = 1; }
    table stations { key = { h.eth.dst : exact; } actions = { send; flood; } default_action = flood; size = MACS; }
    apply {
        switch (interfaces.apply().action_run) {
            route : {
                if (!hosts.apply().hit) { routes.apply(); }
                hops.apply();
            }
        }
        stations.apply();
    }
}
#define DEPARSER_OBJECTS Checksum() sum;
#define DEPARSING h.ip.checksum = sum.update({ h.ip.version, h.ip.ihl, h.ip.dscp, h.ip.ecn, h.ip.length, \
    h.ip.id, h.ip.flags, h.ip.offset, h.ip.ttl, h.ip.protocol, h.ip.src, h.ip.dst });
#define HAS_EGRESS
EGRESS {
    action sign(bit<48> mac) { h.eth.src = mac; }
    table sources { key = { eg.egress_port : exact; } actions = { sign; } size = 256; }
    action drop() { dp.drop_ctl = 1; }
    table filter { key = { h.eth.src : ternary; h.l4.dst : range; } actions = { drop; NoAction; } size = 1024; }
    apply { sources.apply(); filter.apply(); }
}
#include "frame.p4"
