// SPDX-License-Identifier: GPL-2.0-only

// A count-min sketch of N rows of 2 ^ BITS cells, whose least count is written to the packet.
#include "common.p4"
header app_h { bit<32> estimate; }
HEADERS
#define COUNT(i) bit<32> count##i;
struct meta_t { TIMES(N, COUNT) }
control Row(in headers_t h, out bit<32> count)(bit<32> taps) {
    CRCPolynomial<bit<32>>(taps, true, false, false, 0, 0) polynomial;
    Hash<bit<BITS>>(HashAlgorithm_t.CUSTOM, polynomial) hash;
    Register<bit<32>, bit<BITS>>(1 << BITS) cells;
    RegisterAction<bit<32>, bit<BITS>, bit<32>>(cells) bump = {
        void apply(inout bit<32> cell, out bit<32> result) { cell = cell |+| 1; result = cell; }
    };
    apply { count = bump.execute(hash.get(FLOW)); }
}
INGRESS {
    FORWARDING
#define ROW(i) Row(0x04c11db7 + 16 * i) row##i; action least##i() { h.app.estimate = min(h.app.estimate, m.count##i); }
    TIMES(N, ROW)
    apply {
#define BUMP(i) row##i.apply(h, m.count##i);
        TIMES(N, BUMP)
#define LEAST(i) least##i();
        TIMES(N, LEAST)
        forward.apply();
    }
}
#include "frame.p4"
