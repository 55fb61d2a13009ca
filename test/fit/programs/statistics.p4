// SPDX-License-Identifier: GPL-2.0-only

// N statistics of each flow in registers, the last of them classified by a table, in both directions.
#include "common.p4"
#define REPORT(i) bit<16> s##i;
header app_h { bit<16> slot; TIMES(N, REPORT) }
HEADERS
struct meta_t { bit<32> name; bit<8> known; }
control Statistic(in bit<16> slot, in bit<16> sample, in bit<8> known, out bit<16> report) {
    Register<bit<16>, bit<16>>(SIZE) cells;
    RegisterAction<bit<16>, bit<16>, bit<16>>(cells) restart = {
        void apply(inout bit<16> cell, out bit<16> result) { cell = sample; result = cell; }
    };
    RegisterAction<bit<16>, bit<16>, bit<16>>(cells) update = {
        void apply(inout bit<16> cell, out bit<16> result) { cell = max(cell, sample); result = cell; }
    };
    apply { if (known == 1) { report = update.execute(slot); } else { report = restart.execute(slot); } }
}
INGRESS {
    FORWARDING
    Hash<bit<16>>(HashAlgorithm_t.CRC16) short_hash;
    Hash<bit<32>>(HashAlgorithm_t.CRC32) long_hash;
    action locate() { h.app.slot = short_hash.get(FLOW); }
    action identify() { m.name = long_hash.get(FLOW); }
    Register<bit<32>, bit<16>>(SIZE) names;
    RegisterAction<bit<32>, bit<16>, bit<8>>(names) claim = {
        void apply(inout bit<32> name, out bit<8> known) { known = name == m.name ? 8w1 : 8w0; name = m.name; }
    };
#define STATISTIC(i) Statistic() statistic##i;
    TIMES(N, STATISTIC)
    table classes { key = { h.app.s0 : range; h.app.s1 : range; } actions = { drop; NoAction; } size = 512; }
    apply {
        locate(); identify();
        m.known = claim.execute(h.app.slot);
#define KEEP(i) statistic##i.apply(h.app.slot, h.ip.length, m.known, h.app.s##i);
        TIMES(N, KEEP)
        forward.apply();
        classes.apply();
    }
}
#define HAS_EGRESS
EGRESS {
    TIMES(N, STATISTIC)
    apply {
#define KEEP_DEPTH(i) statistic##i.apply(h.app.slot, eg.pkt_length, h.ip.ttl, h.app.s##i);
        TIMES(N, KEEP_DEPTH)
    }
}
#include "frame.p4"
