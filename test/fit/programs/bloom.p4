// SPDX-License-Identifier: GPL-2.0-only

// A firewall that lets in only flows that N Bloom filters of 2 ^ BITS bits have seen go out.
#include "common.p4"
header app_h { bit<8> unused; }
HEADERS
#define SEEN(i) bit<1> seen##i;
struct meta_t { bit<1> outward; TIMES(N, SEEN) }
control Filter(in headers_t h, in bit<1> outward, out bit<1> seen)(bit<32> taps) {
    CRCPolynomial<bit<32>>(taps, true, false, false, 0, 0) polynomial;
    Hash<bit<BITS>>(HashAlgorithm_t.CUSTOM, polynomial) hash;
    bit<BITS> index;
    Register<bit<1>, bit<BITS>>(1 << BITS) bits;
    RegisterAction<bit<1>, bit<BITS>, bit<1>>(bits) mark = { void apply(inout bit<1> b) { b = 1; } };
    RegisterAction<bit<1>, bit<BITS>, bit<1>>(bits) test = {
        void apply(inout bit<1> b, out bit<1> r) { r = b; }
    };
    action locate() { index = hash.get(FLOW); }
    apply {
        locate();
        if (outward == 1) { mark.execute(index); seen = 1; } else { seen = test.execute(index); }
    }
}
INGRESS {
    FORWARDING
    action face(bit<1> outward) { m.outward = outward; }
    table sides { key = { ig.ingress_port : exact; } actions = { face; } size = 64; }
#define FILTER(i) Filter(0x04c11db7 + 16 * i) filter##i;
    TIMES(N, FILTER)
#define KEY(i) m.seen##i : ternary;
    table admit { key = { TIMES(N, KEY) } actions = { drop; NoAction; } size = 16; }
    apply {
        forward.apply();
        sides.apply();
        if (h.l4.isValid()) {
#define ASK(i) filter##i.apply(h, m.outward, m.seen##i);
            TIMES(N, ASK)
            admit.apply();
        }
    }
}
#include "frame.p4"
