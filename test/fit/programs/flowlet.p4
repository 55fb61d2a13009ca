// SPDX-License-Identifier: GPL-2.0-only

// Flowlet switching over SIZE slots: after a pause, a flow draws a new path. Egress marks congestion.
#include "common.p4"
header app_h { bit<32> delay; }
HEADERS
struct meta_t { bit<16> slot; bit<32> now; bit<8> paused; bit<8> draw; bit<8> path; bit<16> group; }
INGRESS {
    action drop() { dp.drop_ctl = 1; }
    Hash<bit<16>>(HashAlgorithm_t.CRC16) hash;
    Random<bit<8>>() random;
    action locate() { m.slot = hash.get(FLOW); m.now = pr.global_tstamp[39:8]; }
    action reach(bit<16> group) { m.group = group; }
    table routes { key = { h.ip.dst : lpm; } actions = { reach; drop; } size = ROUTES; }
    Register<bit<32>, bit<16>>(SIZE) times;
    RegisterAction<bit<32>, bit<16>, bit<8>>(times) pause = {
        void apply(inout bit<32> last, out bit<8> paused) {
            paused = 0;
            if (m.now - last > 200) { paused = 1; }
            last = m.now;
        }
    };
    Register<bit<8>, bit<16>>(SIZE) paths;
    RegisterAction<bit<8>, bit<16>, bit<8>>(paths) choose = {
        void apply(inout bit<8> path, out bit<8> result) {
            if (m.paused == 1) { path = m.draw; }
            result = path;
        }
    };
    action hop(PortId_t port, bit<48> mac) {
        tm.ucast_egress_port = port; h.eth.src = h.eth.dst; h.eth.dst = mac; h.ip.ttl = h.ip.ttl - 1;
    }
    table hops { key = { m.group : exact; m.path[2:0] : exact; } actions = { hop; drop; } size = 4096; }
    apply {
        if (h.ip.isValid() && h.ip.ttl > 1) {
            locate();
            m.draw = random.get();
            routes.apply();
            m.paused = pause.execute(m.slot);
            m.path = choose.execute(m.slot);
            hops.apply();
        } else {
            drop();
        }
    }
}
#define HAS_EGRESS
EGRESS {
    Counter<bit<64>, PortId_t>(512, CounterType_t.PACKETS_AND_BYTES) sent;
    apply {
        sent.count(eg.egress_port);
        if (eg.deq_qdepth >= 1024 && h.ip.ecn != 0) { h.ip.ecn = 3; }
        if (h.app.isValid()) { h.app.delay = h.app.delay + pr.global_tstamp[31:0]; }
    }
}
#include "frame.p4"
