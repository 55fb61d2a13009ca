// SPDX-License-Identifier: GPL-2.0-only

// A load balancer that remembers SIZE connections, and picks a server for new ones by a selector.
#include "common.p4"
header app_h { bit<8> unused; }
HEADERS
struct meta_t { bit<16> pool; bit<16> server; }
struct learned_t { bit<32> client; bit<16> port; bit<16> server; }
INGRESS {
    action drop() { dp.drop_ctl = 1; }
    action serve(bit<16> pool) { m.pool = pool; }
    table services { key = { h.ip.dst : exact; h.l4.dst : exact; } actions = { serve; } size = 4096; }
    action known(bit<16> server) { m.server = server; }
    table connections {
        key = { h.ip.src : exact; h.l4.src : exact; h.ip.protocol : exact; m.pool : exact; }
        actions = { known; } size = SIZE;
    }
    Hash<bit<16>>(HashAlgorithm_t.CRC16) spread;
    ActionProfile(2048) members;
    ActionSelector(members, spread, SelectorMode_t.FAIR, 64, 128) selector;
    action pick(bit<16> server) { m.server = server; dp.digest_type = 1; }
    table pools {
        key = { m.pool : exact; h.ip.src : selector; h.l4.src : selector; }
        actions = { pick; } implementation = selector; size = 1024;
    }
    action rewrite(PortId_t port, bit<48> mac, bit<32> address) {
        tm.ucast_egress_port = port; h.eth.dst = mac; h.ip.dst = address; h.ip.ttl = h.ip.ttl - 1;
    }
    table servers { key = { m.server : exact; } actions = { rewrite; drop; } size = 8192; }
    apply {
        if (h.l4.isValid()) {
            if (services.apply().hit) {
                if (connections.apply().miss) { pools.apply(); }
                servers.apply();
            }
        }
    }
}
#define DEPARSER_OBJECTS Digest<learned_t>() learn;
#define DEPARSING if (dp.digest_type == 1) { learn.pack({ h.ip.src, h.l4.src, m.server }); }
#include "frame.p4"
