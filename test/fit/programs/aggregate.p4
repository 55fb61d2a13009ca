// SPDX-License-Identifier: GPL-2.0-only

// Sums N values of each packet into a slot, and multicasts the slot when all workers have come.
#include "common.p4"
#define VALUE(i) bit<32> v##i;
header app_h { bit<16> slot; bit<16> worker; TIMES(N, VALUE) }
HEADERS
struct meta_t { bit<8> left; bit<8> workers; bit<8> first; }
control Lane(inout bit<32> value, in bit<16> slot, in bit<8> first) {
    Register<bit<32>, bit<16>>(SLOTS) sums;
    RegisterAction<bit<32>, bit<16>, bit<32>>(sums) add = {
        void apply(inout bit<32> sum, out bit<32> result) {
            if (first == 1) { sum = value; } else { sum = sum + value; }
            result = sum;
        }
    };
    apply { value = add.execute(slot); }
}
INGRESS {
    FORWARDING
    action join(bit<8> workers, bit<16> group) { m.workers = workers; tm.mcast_grp_a = group; }
    table job { key = { h.app.worker : exact; } actions = { join; } size = 256; }
    Register<bit<8>, bit<16>>(SLOTS) counts;
    RegisterAction<bit<8>, bit<16>, bit<8>>(counts) arrive = {
        void apply(inout bit<8> left, out bit<8> before) {
            before = left;
            if (left == 0) { left = m.workers; } else { left = left - 1; }
        }
    };
#define LANE(i) Lane() lane##i;
    TIMES(N, LANE)
    apply {
        if (h.app.isValid()) {
            job.apply();
            m.left = arrive.execute(h.app.slot);
#define ADD(i) lane##i.apply(h.app.v##i, h.app.slot, m.left);
            TIMES(N, ADD)
            if (m.left != 1) { drop(); }
        } else {
            forward.apply();
        }
    }
}
#include "frame.p4"
